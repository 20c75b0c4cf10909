// A Bot API server on loopback, with the real one's rules for offsets, lengths, entities, addresses and files.
// A text that it refuses, or whose formatting it would drop, fails the test.
//
//   const telegram = fakeTelegram({ allow: [42] });
//   installation({ env: telegram.env }).spawn(["telegram"]);
//   const chat = telegram.chat(42);
//   chat.say("hello");
//   (await chat.next()).text;
import { defer } from "./cleanup.ts";
import { entityLoss, keyboardRefusal, menuRefusal, photoRefusal, textRefusal } from "./telegram-rules.ts";
import { until } from "./wait.ts";

export const BOT_TOKEN = "123456:test-bot-token-0123456789abcdef";
export const BOT = { id: 123456, is_bot: true, first_name: "Athena", username: "athena_test_bot" };

const ok = (result) => Response.json({ ok: true, result });
export const refuse = (error_code, description, parameters) =>
  Response.json({ ok: false, error_code, description, parameters }, { status: error_code });
export const badRequest = (why) => refuse(400, `Bad Request: ${why}`);
export const tooMany = (seconds) => refuse(429, `Too Many Requests: retry after ${seconds}`, { retry_after: seconds });

async function paramsOf(request) {
  if (!request.headers.get("content-type")?.startsWith("multipart/")) return request.json();
  const form = await request.formData();
  const params = {};
  for (const [name, value] of form) {
    const file = typeof value === "string" && value.startsWith("attach://") ? form.get(value.slice(9)) : value;
    if (file instanceof File) params[name] = { name: file.name, bytes: await file.bytes() };
    else params[name] = /_id$|_markup$/.test(name) ? JSON.parse(value) : value;
  }
  return params;
}

export function fakeTelegram({ allow = [], token = BOT_TOKEN } = {}) {
  const files = new Map();
  let waiting;
  let lastId = 0;
  const telegram = {
    token,
    nextUpdateId: 1000,
    /** Updates that no poll has confirmed. */
    queue: [],
    /** Every request: its parameters, with `method`. */
    calls: [],
    /** The messages that it took: their parameters, with `method` and `message_id`. */
    sent: [],
    faults: [],
    /** How many long polls are open. */
    polls: 0,
    /** By method, or "download": a function of the parameters. It may wait, and may give a Response to answer with. */
    before: {},
    onSent: undefined,
    callsTo: (method) => telegram.calls.filter((call) => call.method === method),
    push(update) {
      telegram.queue.push({ update_id: telegram.nextUpdateId++, ...update });
      queueMicrotask(() => waiting?.());
    },
    /** Gives the fields that name the file in a message. */
    file(bytes, fields = {}) {
      const file_id = `file-${files.size}`;
      files.set(file_id, bytes);
      return { file_id, file_unique_id: file_id, file_size: bytes.length, ...fields };
    },
    /** Resolves once every update so far is confirmed. */
    confirmed: () => until(() => telegram.queue.length === 0, "the updates to be confirmed"),
    chat: (id) => chatOf(telegram, id, () => ++lastId),
  };

  const fault = (why) => why && (telegram.faults.push(why), badRequest(why));
  const textFault = ({ text = "", entities, reply_markup }, options) => {
    const loss = entityLoss(entities);
    if (loss) telegram.faults.push(loss);
    return fault(textRefusal(text, entities, options) ?? keyboardRefusal(reply_markup));
  };
  const take = async (params) => {
    const message = { ...params, message_id: ++lastId };
    telegram.sent.push(message);
    await telegram.onSent?.(message);
    return ok({ message_id: message.message_id, date: 0, chat: { id: params.chat_id, type: "private" } });
  };
  const takeFile = (params, { bytes }) =>
    textFault({ text: params.caption }, { mayBeEmpty: true, max: 1024 }) ??
    (bytes.length === 0 ? badRequest("file must be non-empty") : take(params));

  const methods = {
    getMe: () => ok(BOT),
    async getUpdates({ offset = 0, limit = 100, timeout = 0, allowed_updates: kinds }, signal) {
      waiting?.(refuse(409, "Conflict: terminated by other getUpdates request"));
      const pending = () => {
        const wanted = (update) => !kinds?.length || kinds.some((kind) => kind in update);
        telegram.queue = telegram.queue.filter((update) => update.update_id >= offset && wanted(update));
        return telegram.queue.slice(0, limit);
      };
      if (pending().length > 0 || timeout === 0) return ok(pending());
      const { promise, resolve } = Promise.withResolvers();
      const timer = setTimeout(() => resolve(), Math.min(timeout, 50) * 1000).unref();
      waiting = resolve;
      signal.addEventListener("abort", () => resolve());
      telegram.polls++;
      const conflict = await promise;
      telegram.polls--;
      clearTimeout(timer);
      return conflict ?? ok(pending());
    },
    sendMessage: (params) => textFault(params) ?? take(params),
    sendMessageDraft: (params) =>
      fault((!params.draft_id && "RANDOM_ID_INVALID") || (params.chat_id < 0 && "TEXTDRAFT_PEER_INVALID")) ||
      (textFault(params, { mayBeEmpty: true }) ?? ok(true)),
    async sendPhoto(params) {
      const why = await photoRefusal(params.photo.bytes);
      return why ? badRequest(why) : takeFile(params, params.photo);
    },
    sendDocument: (params) => takeFile(params, params.document),
    getFile({ file_id }) {
      if (!files.has(file_id)) return badRequest("invalid file_id");
      if (files.get(file_id).length > 20 * 2 ** 20) return badRequest("file is too big");
      return ok({ file_id, file_unique_id: file_id, file_path: `documents/${file_id}` });
    },
    download: ({ path }) => new Response(files.get(path.replace("documents/", ""))),
    setMyCommands: ({ commands }) => fault(menuRefusal(commands)) ?? ok(true),
    answerCallbackQuery: ({ text = "" }) => fault(text.length > 200 && "MESSAGE_TOO_LONG") || ok(true),
    sendChatAction: () => ok(true),
    editMessageText(params) {
      const { chat_id, message_id, text, entities, reply_markup } = params;
      const message = telegram.sent.find((sent) => sent.chat_id === chat_id && sent.message_id === message_id);
      if (!message) return badRequest("message to edit not found");
      if (message.text === text && !message.reply_markup) return badRequest("message is not modified");
      return textFault(params) ?? ok(Object.assign(message, { text, entities, reply_markup }) && true);
    },
    deleteWebhook: () => ok(true),
  };

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const [, isFile, given, path] = /^(\/file)?\/bot([^/]*)\/(.*)$/.exec(new URL(request.url).pathname) ?? [];
      if (given !== telegram.token) return refuse(401, "Unauthorized");
      const params = isFile ? { method: "download", path } : { method: path, ...(await paramsOf(request)) };
      telegram.calls.push(params);
      const answer = await telegram.before[params.method]?.(params);
      if (answer instanceof Response) return answer;
      return methods[params.method]?.(params, request.signal) ?? refuse(404, "Not Found: method not found");
    },
  });
  defer(() => {
    void server.stop(true);
    if (telegram.faults.length > 0) throw new Error(`Telegram would not take it: ${telegram.faults.join("; ")}`);
  });
  const env = { TELEGRAM_BOT_TOKEN: token, TELEGRAM_API_URL: server.url.origin, ATHENA_TELEGRAM_USERS: allow.join() };
  return Object.assign(telegram, { env });
}

/** One person's side of their private chat with the bot. */
function chatOf(telegram, id, newId) {
  const from = { id, is_bot: false, first_name: `User ${id}` };
  const where = { id, type: "private" };
  const now = () => Math.floor(Date.now() / 1000);
  let read = 0;
  const chat = {
    id,
    /** Sends a message made of these fields, and gives it. */
    send(fields) {
      const message = { message_id: newId(), date: now(), chat: where, from, ...fields };
      telegram.push({ message });
      return message;
    },
    say: (text, fields) => chat.send({ text, ...fields }),
    edit: (message, fields) => telegram.push({ edited_message: { ...message, edit_date: now(), ...fields } }),
    /** The bot's messages in this chat. */
    get received() {
      return telegram.sent.filter(({ chat_id }) => chat_id === id);
    },
    /** Waits for the bot's next message that has not been read yet. */
    next() {
      const index = read++;
      return until(() => chat.received[index], `message ${index + 1} in chat ${id}`);
    },
    ask: async (text, fields) => (chat.say(text, fields), (await chat.next()).text),
    /** Presses the button with this label, and resolves to the bot's answer to the press. */
    press({ message_id, chat_id, reply_markup }, label, place = {}) {
      const { callback_data: data } = reply_markup.inline_keyboard.flat().find(({ text }) => text === label);
      const message = { message_id, date: now(), chat: { id: chat_id, type: "private" }, ...place };
      const query = { id: String(newId()), from, chat_instance: "1", message, data };
      telegram.push({ callback_query: query });
      return until(() => telegram.calls.find((call) => call.callback_query_id === query.id), "the press's answer");
    },
    get drafts() {
      return telegram.callsTo("sendMessageDraft").filter(({ chat_id }) => chat_id === id);
    },
    stopDraft: ({ draft_id }) =>
      telegram.push({ stopped_message_generation: { chat: where, draft_id: String(draft_id) } }),
    /** `kicked` when the user blocks the bot, and `member` when they unblock it. */
    setStatus: (status) =>
      telegram.push({ my_chat_member: { chat: where, from, date: now(), new_chat_member: { status, user: BOT } } }),
  };
  return chat;
}
