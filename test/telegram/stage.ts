import type { Place, Stage } from "../chat/stage.ts";
import { BOT, fakeTelegram } from "../support/fake-telegram.ts";

function asSent(message) {
  const buttons = message.reply_markup?.inline_keyboard.flat().map(({ text }) => text) ?? [];
  return { text: message.text ?? message.caption ?? "", buttons, file: message.document, message };
}

export function telegramStage({ allow }, telegram = fakeTelegram({ allow })): Stage {
  const groups = new Map();
  let lastTopic = 0;

  function place(chat, topic?): Place {
    const where = { chat, message_thread_id: topic?.id, is_topic_message: topic && true };
    const isHere = ({ chat_id, message_thread_id }) => chat_id === chat.id && message_thread_id === topic?.id;
    // Any message clears a draft.
    const draft = () => {
      const last = telegram.calls.findLast((call) => /^sendMessage/.test(call.method) && isHere(call));
      return last?.draft_id ? last : undefined;
    };
    return {
      say(text, { by = chat.id, mention, replyTo, file, voice } = {}) {
        const named = text.startsWith("/") ? text.replace(/^\S+/, `$&@${BOT.username}`) : `@${BOT.username} ${text}`;
        telegram.chat(by).send({
          ...where,
          [file || voice ? "caption" : "text"]: mention ? named : text,
          document: file && telegram.file(file.bytes, { file_name: file.name, mime_type: file.mime }),
          voice: voice && telegram.file(voice, { duration: 900, mime_type: "audio/ogg" }),
          reply_to_message: replyTo
            ? { from: BOT, text: replyTo.text }
            : topic && { forum_topic_created: { name: topic.name } },
        });
      },
      press: ({ message }, label, by = chat.id) => telegram.chat(by).press(message, label, where),
      thread: (name) => place(chat, { id: ++lastTopic, name }),
      get received() {
        return telegram.sent.filter(isHere).map(asSent);
      },
      get preview() {
        return draft()?.text;
      },
      stop: () => telegram.chat(chat.id).stopDraft(draft()),
    };
  }

  const stage: Stage = {
    env: telegram.env,
    maxLength: 4096,
    repeatsNothing: false,
    connected: () => telegram.polls > 0,
    settled: () => telegram.queue.length === 0,
    direct: (id) => place({ id, type: "private" }),
    group(title) {
      if (!groups.has(title)) groups.set(title, place({ id: -1000 - groups.size, type: "supergroup", title }));
      return groups.get(title);
    },
  };
  telegram.onSent = (message) => stage.onSent?.(asSent(message));
  return stage;
}
