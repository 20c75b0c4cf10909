import type { RawFile } from "@discordjs/rest";
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import type { App } from "../../features/app.ts";
import { formatted } from "../chat/formatted.ts";
import type { Adapter, Limits, Sending } from "../chat/messenger.ts";
import { plain } from "../chat/split.ts";
import { Api, download } from "./api.ts";
import { Gateway } from "./gateway.ts";
import { room } from "./markup.ts";
import { bodyFor, MAX_BUTTONS, SILENT } from "./outgoing.ts";
import { Identified } from "./payloads.ts";
import { Places } from "./places.ts";
import { readMessage, Wire } from "./reading.ts";

const LIMITS: Limits = {
  room,
  // Escapes can double a caption's length.
  caption: 900,
  buttons: MAX_BUTTONS,
  buttonDataBytes: 100,
  downloadMb: 25,
  // Discord allows about one edit a second in a channel, and fifty requests in all, of which previews take twenty.
  previewGapMs: { chat: 1.25 * SECOND, all: 50 },
  // "Typing" lasts ten seconds.
  renewalMs: { preview: Infinity, typing: 8 * SECOND },
};

export function discordAdapter(app: Pick<App, "config" | "clock" | "log">): Adapter {
  const api = new Api(app.config);
  const places = new Places(api);
  const messagesAt = async (address: string): Promise<`/${string}`> =>
    `/channels/${await places.channelAt(address)}/messages`;
  /** Given a nonce that it has seen in the last few minutes, Discord answers with the earlier message. */
  const post = async (address: string, body: object, sending?: Sending, files?: RawFile[]): Promise<unknown> => {
    const once = sending && { nonce: sending.key, enforce_nonce: true };
    return api.request("Post", await messagesAt(address), { body: { ...body, ...once }, files });
  };
  return {
    limits: LIMITS,
    listen: (listener, stop) => new Gateway(app, api, places, listener, stop).run(),
    read: (wire) => readMessage(v.parse(Wire, wire)),
    render: formatted,
    send: async (address, text, keys, sending) =>
      v.parse(Identified, await post(address, bodyFor(text, keys), sending)).id,
    rewrite: async (address, id, text) =>
      api.request("Patch", `${await messagesAt(address)}/${id}`, { body: bodyFor(text) }),
    sendFile: (address, { name, mime, bytes }, { caption = "", sending }) =>
      post(address, bodyFor(plain(caption)), sending, [{ name, contentType: mime, data: bytes }]),
    download,
    typing: async (address) => api.request("Post", `/channels/${await places.channelAt(address)}/typing`),
    editable: {
      post: async (address, text, keys) => v.parse(Identified, await post(address, bodyFor(text, keys, SILENT))).id,
      edit: async (address, id, text, keys) =>
        api.request("Patch", `${await messagesAt(address)}/${id}`, { body: bodyFor(text, keys, SILENT) }),
      remove: async (address, id) => api.request("Delete", `${await messagesAt(address)}/${id}`),
    },
  };
}
