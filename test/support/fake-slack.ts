// Slack's Web API and Socket Mode on loopback. Like the real one it keeps history, takes a repeated post twice, and
// sends no event for what is said while no socket is open. A post that it refuses, or that could mention someone or
// unfurl a link, fails the test.
import { defer } from "./cleanup.ts";

export const BOT_TOKEN = "xoxb-test-bot-token-0123456789";
export const APP_TOKEN = "xapp-1-test-app-token-0123456789";
export const BOT = "UATHENA";

const CONVERSATION = { im: "im", mpim: "mpim", channel: "channels" };
const SCOPE_OF = {
  "chat.postMessage": "chat:write",
  "chat.postEphemeral": "chat:write",
  "chat.update": "chat:write",
  "chat.delete": "chat:write",
  "conversations.open": "im:write",
  "conversations.list": "im:read",
  "files.info": "files:read",
  "files.getUploadURLExternal": "files:write",
  "files.completeUploadExternal": "files:write",
  "users.info": "users:read",
};
const ALL_SCOPES = [
  ...new Set(Object.values(SCOPE_OF)),
  "commands",
  ...[...Object.values(CONVERSATION), "groups"].flatMap((kind) => [`${kind}:read`, `${kind}:history`]),
];

export const refuse = (error, more) => Response.json({ ok: false, error, ...more });
export const tooMany = (seconds) =>
  Response.json({ ok: false, error: "ratelimited" }, { status: 429, headers: { "retry-after": String(seconds) } });
export const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const leavesIn = ({ blocks = [] }) =>
  blocks.filter(({ type }) => type === "rich_text").flatMap(({ elements }) => elements.flatMap((box) => box.elements));
export const buttonsIn = ({ blocks = [] }) =>
  blocks.filter(({ type }) => type === "actions").flatMap(({ elements }) => elements);
export const shownIn = (message) =>
  leavesIn(message)
    .map(({ text }) => text)
    .join("");

/** Why Slack would refuse a post or an edit, or do more with it than show it. */
export function faultIn(params, { mayUnfurl }) {
  const { text = "", blocks = [] } = params;
  const [leaves, buttons] = [leavesIn(params), buttonsIn(params)];
  const rows = blocks.filter(({ type }) => type === "actions").map(({ elements }) => elements);
  if (text.length > 4000) return "msg_too_long";
  if (blocks.length > 50 || JSON.stringify(blocks.filter(({ type }) => type !== "actions")).length > 13_000)
    return "msg_blocks_too_long";
  if (leaves.length === 0 || leaves.some((leaf) => !leaf.text)) return "invalid_blocks";
  if (buttons.some((button) => !button.text.text || button.text.text.length > 75 || button.value.length > 2000))
    return "invalid_blocks";
  if (rows.some((row) => new Set(row.map(({ action_id }) => action_id)).size < row.length)) return "invalid_blocks";
  if (/[<>]/.test(text) || params.parse !== "none" || leaves.some(({ type }) => type !== "text" && type !== "link"))
    return "could_mention";
  if (mayUnfurl && (text.includes("://") || leaves.some(({ type }) => type === "link"))) return "could_unfurl";
  return undefined;
}

export function fakeSlack({ allow = [] } = {}) {
  const channels = new Map();
  const files = new Map();
  const sockets = new Set();
  let [lastTime, serial] = [0, 0];
  const nextTs = () => {
    lastTime = Math.max(lastTime + 1, Date.now() * 1000);
    return String(lastTime).replace(/\d{6}$/, ".$&");
  };

  const slack = {
    botToken: BOT_TOKEN,
    appToken: APP_TOKEN,
    scopes: ALL_SCOPES,
    pageSize: Infinity,
    /** Every request: its parameters, with `method`. */
    calls: [],
    faults: [],
    /** The envelopes that the open socket has not acknowledged, by id. */
    unacknowledged: new Map(),
    /** By method, or "download" or "upload". Each may wait, and may give a Response to answer with. */
    before: {},
    after: {},
    /** Called with each message of the bot's once it is stored, and waited for. */
    onPosted: undefined,
    callsTo: (method) => slack.calls.filter((call) => call.method === method),
    connected: () => sockets.size > 0,
    hangUp: () => [...sockets].map((socket) => socket.terminate()),
    frame: (frame) => [...sockets].at(-1)?.send(typeof frame === "string" ? frame : JSON.stringify(frame)),
    envelope(type, payload) {
      const frame = { type, envelope_id: `envelope-${++serial}`, payload, accepts_response_payload: false };
      if (slack.connected()) slack.unacknowledged.set(frame.envelope_id, frame);
      slack.frame(frame);
      return frame;
    },
    event: (event) => slack.envelope("events_api", { type: "event_callback", event_id: `Ev${++serial}`, event }),
    /** Gives the id of the channel, which is made on first use. */
    channel(id, fields) {
      if (!channels.has(id)) channels.set(id, { id, kind: "channel", messages: [], ...fields });
      return id;
    },
    direct: (user) => slack.channel(`D${user.slice(1)}`, { kind: "im", user }),
    messages: (channel) => channels.get(channel).messages,
    /** Adds a message to the history, and tells the open socket. */
    add(channel, fields) {
      const { messages, kind } = channels.get(channel);
      const message = { type: "message", ts: nextTs(), text: "", ...fields };
      const root = message.thread_ts && messages.find(({ ts }) => ts === message.thread_ts);
      if (root) {
        message.parent_user_id = root.user;
        Object.assign(root, { thread_ts: root.ts, reply_count: (root.reply_count ?? 0) + 1, latest_reply: message.ts });
      }
      messages.push(message);
      slack.event({ ...message, channel, channel_type: kind, event_ts: message.ts });
      return message;
    },
    edit(channel, message, text) {
      const previous_message = { ...message };
      Object.assign(message, { text, edited: { user: message.user, ts: nextTs() } });
      slack.event({ type: "message", subtype: "message_changed", channel, ts: nextTs(), message, previous_message });
    },
    press(channel, message, label, user) {
      const { value, action_id } = buttonsIn(message).find(({ text }) => text.text === label);
      const actions = [{ type: "button", action_id, value, action_ts: nextTs() }];
      slack.envelope("interactive", {
        type: "block_actions",
        user: { id: user },
        channel: { id: channel },
        message,
        actions,
      });
    },
    command: (channel_id, user_id, text) =>
      slack.envelope("slash_commands", { command: "/athena", text, user_id, channel_id, trigger_id: nextTs() }),
    /** Gives the file as a message holds it. */
    file(bytes, fields) {
      const id = `F${++serial}`;
      const file = { id, size: bytes.length, url_private: `${origin}/files-pri/${id}`, ...fields };
      files.set(id, { file, bytes });
      return file;
    },
    bytesOf: (id) => files.get(id).bytes,
  };

  const fault = (why) => why && (slack.faults.push(why), refuse(why));
  const postAsBot = async (channel, fields) => {
    const message = slack.add(channel, { user: BOT, bot_id: "BATHENA", ...fields });
    await slack.onPosted?.(channel, message);
    return message;
  };
  const page = (all, { cursor, limit = 100, include_all_metadata }) => {
    const from = Number(cursor ?? 0);
    const to = from + Math.min(Number(limit), slack.pageSize);
    // Without being asked, Slack gives only the type of the metadata.
    const bare = (message) => ({
      ...message,
      metadata: message.metadata && { event_type: message.metadata.event_type },
    });
    const messages = all.slice(from, to).map((message) => (include_all_metadata === "true" ? message : bare(message)));
    const has_more = to < all.length;
    return { messages, has_more, response_metadata: { next_cursor: has_more ? String(to) : "" } };
  };
  const own = ({ channel, ts }) => slack.messages(channel).find((message) => message.ts === ts && message.user === BOT);

  const methods = {
    "auth.test": () => ({ user: "athena", user_id: BOT, bot_id: "BATHENA", team_id: "T1" }),
    "apps.connections.open": () => ({ url: `${origin.replace("http", "ws")}/link?ticket=secret-ticket` }),
    "users.info": ({ user }) => ({
      user: { id: user, name: user.toLowerCase(), real_name: `User ${Number(user.slice(1))}` },
    }),
    "conversations.info": ({ channel }) => ({ channel: { id: channel, name: channels.get(channel).name } }),
    "conversations.open": ({ users }) => ({ channel: { id: slack.direct(users) } }),
    "conversations.list": () => ({
      channels: [...channels.values()].filter(({ user }) => user).map(({ id, user }) => ({ id, user, is_im: true })),
    }),
    "conversations.history": (params) =>
      page(
        slack
          .messages(params.channel)
          .filter(({ ts, thread_ts = ts }) => thread_ts === ts)
          .toReversed(),
        params,
      ),
    "conversations.replies"({ channel, ts: root, oldest = 0, ...params }) {
      const isIn = ({ ts, thread_ts }) => ts === root || (thread_ts === root && Number(ts) > Number(oldest));
      const thread = slack.messages(channel).filter(isIn);
      return thread.length > 0 ? page(thread, params) : refuse("thread_not_found");
    },
    async "chat.postMessage"(params) {
      const { channel, text, blocks, thread_ts, metadata, unfurl_links, unfurl_media } = params;
      const refusal = fault(faultIn(params, { mayUnfurl: unfurl_links !== "false" || unfurl_media !== "false" }));
      if (refusal) return refusal;
      const message = await postAsBot(channel, { text, blocks, thread_ts, metadata });
      return { channel, ts: message.ts, message };
    },
    "chat.postEphemeral": (params) => fault(faultIn(params, { mayUnfurl: false })) ?? { message_ts: nextTs() },
    "chat.update"(params) {
      const { channel, ts, text, blocks } = params;
      if (!own(params)) return refuse("message_not_found");
      return (
        fault(faultIn(params, { mayUnfurl: true })) ?? (Object.assign(own(params), { text, blocks }), { channel, ts })
      );
    },
    "chat.delete"(params) {
      const { channel, ts } = params;
      if (!own(params)) return refuse("message_not_found");
      slack.messages(channel).splice(slack.messages(channel).indexOf(own(params)), 1);
      slack.event({ type: "message", subtype: "message_deleted", channel, ts: nextTs(), deleted_ts: ts });
      return { channel, ts };
    },
    "files.info": ({ file }) => (files.has(file) ? { file: files.get(file).file } : refuse("file_not_found")),
    "files.getUploadURLExternal"({ filename, length }) {
      if (Number(length) === 0) return refuse("missing_argument");
      const { id } = slack.file([], { name: filename, size: Number(length) });
      return { file_id: id, upload_url: `${origin}/upload/${id}` };
    },
    async "files.completeUploadExternal"({ files: [{ id, title }], channel_id, thread_ts, initial_comment }) {
      const { file, bytes } = files.get(id);
      if (bytes.length !== file.size) return refuse("file_not_found");
      if (initial_comment) return fault("could_unfurl");
      await postAsBot(channel_id, { subtype: "file_share", thread_ts, files: [Object.assign(file, { title })] });
      return { files: [{ id, title }] };
    },
  };

  async function call(method, request, token) {
    const params = Object.fromEntries(new URLSearchParams(await request.text()));
    for (const name of ["blocks", "metadata", "files"]) params[name] &&= JSON.parse(params[name]);
    slack.calls.push({ method, ...params });
    if (token !== slack.botToken && token !== slack.appToken) return refuse("invalid_auth");
    if ((token === slack.appToken) !== (method === "apps.connections.open")) return refuse("not_allowed_token_type");
    const early = await slack.before[method]?.(params);
    if (early instanceof Response) return early;
    const channel = channels.get(params.channel);
    if (params.channel && !channel) return refuse("channel_not_found");
    const access = method === "conversations.info" ? "read" : "history";
    const needed = SCOPE_OF[method] ?? (channel && `${CONVERSATION[channel.kind]}:${access}`);
    if (needed && !slack.scopes.includes(needed)) return refuse("missing_scope", { needed });
    const answer = (await methods[method]?.(params)) ?? fault("unknown_method");
    const late = await slack.after[method]?.(params);
    if (late instanceof Response) return late;
    const headers = { "x-oauth-scopes": slack.scopes.join(",") };
    return answer instanceof Response ? answer : Response.json({ ok: true, ...answer }, { headers });
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const [, area, name] = new URL(request.url).pathname.split("/");
      const token = request.headers.get("authorization")?.replace("Bearer ", "");
      if (area === "link") return server.upgrade(request) ? undefined : new Response("", { status: 400 });
      if (area === "api") return call(name, request, token);
      const early = await slack.before[area === "upload" ? "upload" : "download"]?.(request);
      if (early instanceof Response) return early;
      if (area === "upload") return ((files.get(name).bytes = await request.bytes()), new Response("OK"));
      if (token === slack.botToken) return new Response(files.get(name).bytes);
      return new Response("<h1>Sign in</h1>", { headers: { "content-type": "text/html" } });
    },
    websocket: {
      open(socket) {
        sockets.add(socket);
        socket.send(JSON.stringify({ type: "hello", num_connections: sockets.size }));
      },
      message: (_socket, text) => void slack.unacknowledged.delete(JSON.parse(text).envelope_id),
      close(socket) {
        sockets.delete(socket);
        if (!slack.connected()) slack.unacknowledged.clear();
      },
    },
  });
  const origin = `http://127.0.0.1:${server.port}`;
  slack.env = {
    SLACK_BOT_TOKEN: BOT_TOKEN,
    SLACK_APP_TOKEN: APP_TOKEN,
    SLACK_API_URL: `${origin}/api`,
    ATHENA_SLACK_USERS: allow.join(",") || undefined,
  };
  defer(() => {
    void server.stop(true);
    if (slack.faults.length > 0) throw new Error(`Slack found fault with: ${slack.faults.join(", ")}`);
  });
  return slack;
}
