import * as v from "valibot";
import { MINUTE } from "../../base/clock.ts";
import type { App } from "../../features/app.ts";
import { isRefusal } from "../chat/errors.ts";
import { formatted } from "../chat/formatted.ts";
import type { Adapter } from "../chat/messenger.ts";
import { Api, answerOf } from "./api.ts";
import { type Body, body, linklessBody } from "./blocks.ts";
import { Directory, type Target } from "./directory.ts";
import { download, upload } from "./files.ts";
import { recent } from "./history.ts";
import { LIMITS } from "./limits.ts";
import { readMessage, Wire } from "./reading.ts";
import { Receiver } from "./receiver.ts";
import { type Message, timeOf, tsAt } from "./shapes.ts";

/** How far Slack's clock may be behind ours. */
const SKEW_MS = 5 * MINUTE;
const WORKING = "Working…";
const Posted = v.object({ ts: v.string() });

export function slackAdapter(app: Pick<App, "config" | "clock" | "log">): Adapter {
  const api = new Api(app.config);
  const directory = new Directory(api);

  /** An unfurled link would fetch an address that the model chose. */
  const post = (target: Target, content: Body, key?: string) =>
    api.chat.postMessage({
      ...target,
      ...content,
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
      metadata: key === undefined ? undefined : { event_type: "athena_message", event_payload: { key } },
    });

  /** Slack takes the same post twice, so only its history can tell. Where that is closed, twice is better than never. */
  const arrived = async (target: Target, since: number, isIt: (message: Message) => boolean) => {
    const messages = await recent(api, target, tsAt(since)).catch((error: unknown) =>
      isRefusal(error) ? [] : Promise.reject(error),
    );
    return messages.find((message) => timeOf(message.ts) >= since && isIt(message));
  };

  return {
    limits: LIMITS,
    listen: (listener, stop) => new Receiver(app, directory, listener, stop).run(),
    read: (wire) => readMessage(v.parse(Wire, wire)),
    render: formatted,
    async send(address, text, keys, sending) {
      const target = await directory.targetOf(address);
      const isIt = ({ metadata }: Message): boolean => metadata?.event_payload.key === sending?.key;
      const earlier = sending?.isRepeat ? await arrived(target, sending.since - SKEW_MS, isIt) : undefined;
      return (earlier ?? answerOf(Posted, await post(target, body(text, keys), sending?.key))).ts;
    },
    async rewrite(address, ts, text) {
      const { channel } = await directory.targetOf(address);
      return api.chat.update({ channel, ts, ...linklessBody(text, "No longer waiting") });
    },
    async sendFile(address, file, { sending }) {
      const target = await directory.targetOf(address);
      // An upload takes no metadata, so it is known by its name, its size and its time.
      const isIt = ({ files }: Message): boolean =>
        files.some(({ title, size }) => title === file.name && size === file.bytes.length);
      if (sending?.isRepeat && (await arrived(target, sending.since, isIt))) return;
      await upload(api, target, file);
    },
    download: (fileId, stop) => download(app.config, fileId, stop),
    // Slack shows no sign of typing for an app.
    typing: async () => undefined,
    editable: {
      post: async (address, text, keys) =>
        answerOf(Posted, await post(await directory.targetOf(address), linklessBody(text, WORKING, keys))).ts,
      async edit(address, ts, text, keys) {
        const { channel } = await directory.targetOf(address);
        return api.chat.update({ channel, ts, ...linklessBody(text, WORKING, keys) });
      },
      remove: async (address, ts) => api.chat.delete({ channel: (await directory.targetOf(address)).channel, ts }),
    },
  };
}
