import * as v from "valibot";
import { MINUTE, SECOND } from "../../base/clock.ts";
import type { App } from "../../features/app.ts";
import { WireError } from "../chat/errors.ts";
import { formatted } from "../chat/formatted.ts";
import type { Adapter } from "../chat/messenger.ts";
import { draftId, targetOf } from "./address.ts";
import { connect, download } from "./api.ts";
import { LIMITS } from "./limits.ts";
import { Poller } from "./poller.ts";
import { readMessage } from "./reading.ts";
import { Message } from "./updates.ts";

export function telegramAdapter(app: Pick<App, "config" | "clock" | "log">): Adapter {
  const quick = connect(app.config, 10 * SECOND);
  const messages = connect(app.config, 30 * SECOND);
  const uploads = connect(app.config, 5 * MINUTE);
  return {
    limits: LIMITS,
    listen: (listener, stop) => new Poller(app, quick, listener, stop).run(),
    read: (wire) => readMessage(v.parse(Message, wire)),
    render: formatted,
    async send(address, { text, entities }, keys) {
      const sent = await messages.sendMessage({
        ...targetOf(address),
        text,
        entities: entities.length > 0 ? entities : undefined,
        // A link preview would fetch an address that the model chose.
        link_preview_options: { is_disabled: true },
        reply_markup: keys && {
          inline_keyboard: keys.map((row) =>
            row.map(({ label, data, style }) => ({ text: label, callback_data: data, style })),
          ),
        },
      });
      return String(sent.message_id);
    },
    rewrite: (address, id, { text }) =>
      messages.editMessageText({
        chat_id: targetOf(address).chat_id,
        message_id: Number(id),
        text,
        link_preview_options: { is_disabled: true },
      }),
    sendFile(address, { name, mime, bytes }, { asPhoto, caption }) {
      const [to, file] = [{ ...targetOf(address), caption }, new File([bytes], name, { type: mime })];
      return asPhoto ? uploads.sendPhoto({ ...to, photo: file }) : uploads.sendDocument({ ...to, document: file });
    },
    download: (fileId, stop) => download(app.config, fileId, stop),
    typing: (address) => quick.sendChatAction({ ...targetOf(address), action: "typing" }),
    // An empty draft shows as "Thinking…".
    async preview(address, runId, text) {
      const to = targetOf(address);
      if (to.chat_id < 0) throw new WireError("a group has no drafts", 400);
      return quick.sendMessageDraft({ ...to, ...text, draft_id: draftId(runId), can_stop: true });
    },
  };
}
