// Discord's HTTP API and gateway, as its documentation describes them. It refuses what Discord would refuse, and
// fails the test that sends a message which could mention someone or unfurl a link.
import { defer } from "./cleanup.ts";
import { departuresFromDescription } from "./discord-description.ts";

export const TOKEN = "fake-discord-token.not-a-real-one.0123456789";
export const SERVER = "800000000000000001";
export const BOT_ROLE = "800000000000000002";
const CONTENT_INTENT = 1 << 15;
const ALL_PERMISSIONS = String((1n << 10n) | (1n << 11n) | (1n << 15n) | (1n << 16n) | (1n << 38n));

const account = (id, username, global_name) => ({
  ...{ id, username, global_name, avatar: null, discriminator: "0" },
  ...{ public_flags: 0, flags: 0, primary_guild: null },
});
export const BOT = { ...account("900000000000000001", "athena_test_bot", null), bot: true };
export const person = (n) => account(String(100000000000000000n + BigInt(n)), `user${n}`, `User ${n}`);

const application = (flags) => ({
  ...{ id: BOT.id, name: "Athena", description: "", icon: null, type: null, owner: person(1), team: null },
  ...{ flags, flags_new: String(flags), verify_key: "0", explicit_content_filter: 0, eligible_oauth2_scopes: [] },
  ...{ redirect_uris: [], interactions_endpoint_url: null, role_connections_verification_url: null },
  ...{ approximate_guild_count: 1, approximate_user_install_count: 0, approximate_user_authorization_count: 0 },
});
const role = (id, name, tags) => ({
  ...{ id, name, tags, permissions: ALL_PERMISSIONS, position: 0, flags: 0, icon: null, unicode_emoji: null },
  ...{ hoist: false, managed: tags !== undefined, mentionable: false, color: 0 },
  colors: { primary_color: 0, secondary_color: null, tertiary_color: null },
});

export const refusal = (status, code, message) => Response.json({ code, message }, { status });
const noContent = () => new Response(null, { status: 204 });
const buttonsOf = ({ components = [] }) => components.flatMap((row) => row.components);

function isMalformed(body, hasFile) {
  const { content, components = [], nonce = "" } = body;
  const buttons = buttonsOf(body);
  return (
    content?.length > 2000 ||
    (content?.trim() === "" && !hasFile) ||
    nonce.length > 25 ||
    components.length > 5 ||
    components.some((row) => row.components.length < 1 || row.components.length > 5) ||
    buttons.some(({ label, custom_id }) => label.length > 80 || custom_id.length > 100) ||
    new Set(buttons.map(({ custom_id }) => custom_id)).size < buttons.length
  );
}

export function fakeDiscord() {
  const [channels, sessions, files, nonces] = [new Map(), new Map(), new Map(), new Map()];
  const [unsafe, departures] = [[], []];
  let lastId = 0n;
  const newId = () => {
    const now = BigInt(Date.now() - Date.UTC(2015, 0)) << 22n;
    return String((lastId = now > lastId ? now : lastId + 1n));
  };
  const open = () => [...sessions.values()].filter(({ socket }) => socket);

  /** Without the intent, a server's messages come empty unless they mention the bot. */
  const visible = (message, mayRead) =>
    mayRead || !channels.get(message.channel_id).guild_id || [message.author, ...message.mentions].includes(BOT)
      ? message
      : { ...message, content: "", attachments: [] };

  function tell(session, t, d) {
    const frame = JSON.stringify({ op: 0, t, s: session.log.length + 1, d });
    session.log.push(frame);
    if (!session.socket?.data.isDead) session.socket?.send(frame);
  }

  function announce(t, message) {
    const { guild_id } = channels.get(message.channel_id);
    for (const session of sessions.values())
      tell(session, t, { ...visible(message, session.intents & CONTENT_INTENT), guild_id });
  }

  function addChannel(fields) {
    const channel = { id: newId(), flags: 0, ...fields };
    channels.set(channel.id, Object.defineProperty(channel, "messages", { value: [] }));
    return channel;
  }

  const fake = {
    /** Every frame that a client sent, the answers to interactions, and the command menu. */
    frames: [],
    answers: [],
    commands: [],
    token: TOKEN,
    mayReadContent: true,
    servers: [{ name: "Home", permissions: ALL_PERMISSIONS }],
    logins: { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 },
    heartbeatMs: 41_250,
    /** May give a response in place of the usual one. */
    intercept: (_call) => undefined,
    /** Awaited after a message of the bot's is stored, and before the request is answered. */
    onPost: (_message) => undefined,
    connected: () => open().length > 0,
    sentOps: (op) => fake.frames.filter((frame) => frame.op === op),
    forgetSessions: () => sessions.clear(),
    closeSockets: (code) => open().forEach(({ socket }) => socket.close(code)),
    /** The sockets stay open, and carry nothing. */
    deadenSockets: () => open().forEach(({ socket }) => (socket.data.isDead = true)),
    dispatch: (t, d) => sessions.forEach((session) => tell(session, t, d)),
    direct: (user) =>
      channels.values().find(({ recipients }) => recipients?.[0].id === user.id) ??
      addChannel({ type: 1, recipients: [user] }),
    channel: (name) => addChannel({ type: 0, guild_id: SERVER, name, position: 0 }),
    thread: (parent, name) =>
      addChannel({
        ...{ type: 11, guild_id: SERVER, name, parent_id: parent.id, owner_id: BOT.id },
        ...{ message_count: 0, member_count: 1, total_message_sent: 0 },
        thread_metadata: { archived: false, archive_timestamp: null, auto_archive_duration: 1440, locked: false },
      }),
    remove: (channel) => channels.delete(channel.id),
    attachment({ name, mime, bytes }, extra) {
      const id = newId();
      const url = `${server.url}attachments/${id}`;
      files.set(url, bytes);
      return { id, filename: name, content_type: mime, size: bytes.length, url, proxy_url: url, ...extra };
    },
    bytesOf: ({ url }) => files.get(url),
    post(channel, author, fields) {
      const message = {
        ...{ id: newId(), channel_id: channel.id, author, type: 0, content: "", flags: 0 },
        ...{ timestamp: new Date().toISOString(), edited_timestamp: null, pinned: false, tts: false },
        ...{ mentions: [], mention_roles: [], mention_everyone: false, attachments: [], embeds: [], components: [] },
        ...fields,
      };
      channel.messages.push(message);
      announce("MESSAGE_CREATE", message);
      return message;
    },
    update: (message, fields) => announce("MESSAGE_UPDATE", Object.assign(message, fields)),
    interact({ id: channel_id, guild_id }, user, fields) {
      const who = guild_id ? { guild_id, member: { user } } : { user };
      const token = `secret-${newId()}`;
      fake.dispatch("INTERACTION_CREATE", {
        id: newId(),
        application_id: BOT.id,
        token,
        channel_id,
        ...who,
        ...fields,
      });
    },
  };

  const numbered = (rows) =>
    rows.map((row, id) => ({ ...row, id, components: row.components.map((button) => ({ ...button, id })) }));

  async function createMessage(channel, { body, file }) {
    if (isMalformed(body, file)) return refusal(400, 50035, "Invalid Form Body");
    if (file?.bytes.length > 10 * 2 ** 20) return refusal(413, 40005, "Request entity too large");
    if (body.enforce_nonce && nonces.has(body.nonce)) return nonces.get(body.nonce);
    const { content, flags, nonce, components = [] } = body;
    const attachments = file ? [fake.attachment(file)] : [];
    const message = fake.post(channel, BOT, { content, flags, nonce, components: numbered(components), attachments });
    nonces.set(nonce, message);
    await fake.onPost(message);
    return message;
  }

  function inChannel(channel, rest, call) {
    const { method, body, query } = call;
    if (rest === "") return channel;
    if (rest === "/typing") return noContent();
    if (rest === "/messages" && method === "POST") return createMessage(channel, call);
    if (rest === "/messages") {
      const page = channel.messages.filter(({ id }) => BigInt(id) > BigInt(query.after)).slice(0, query.limit ?? 50);
      return page.map((message) => visible(message, fake.mayReadContent)).reverse();
    }
    const index = channel.messages.findIndex(({ id }) => rest === `/messages/${id}`);
    const message = channel.messages[index];
    if (!message) return refusal(404, 10008, "Unknown Message");
    if (method === "DELETE") return channel.messages.splice(index, 1) && noContent();
    if (isMalformed(body)) return refusal(400, 50035, "Invalid Form Body");
    const { content = message.content, components } = body;
    fake.update(message, { content, components: numbered(components), edited_timestamp: new Date().toISOString() });
    return message;
  }

  const routes = {
    "GET /users/@me": () => ({ ...BOT, mfa_enabled: false, locale: "en-US" }),
    "GET /users/@me/guilds": () =>
      fake.servers.map((each) => ({ id: SERVER, icon: null, banner: null, owner: false, features: [], ...each })),
    "POST /users/@me/channels": ({ body }) => fake.direct(person(BigInt(body.recipient_id) - BigInt(person(0).id))),
    "GET /gateway/bot": () => ({ url: gatewayUrl, shards: 1, session_start_limit: fake.logins }),
    "GET /applications/@me": () => application(fake.mayReadContent ? 1 << 19 : 0),
    [`GET /guilds/${SERVER}/roles`]: () => [role(SERVER, "@everyone"), role(BOT_ROLE, "Athena", { bot_id: BOT.id })],
    [`GET /guilds/${SERVER}/threads/active`]: () => ({
      threads: [...channels.values()].filter(({ type }) => type === 11),
      members: [],
      has_more: false,
    }),
    [`PUT /applications/${BOT.id}/commands`]({ body }) {
      if (body.some(({ name, description }) => !/^[a-z\d_-]{1,32}$/.test(name) || !/^.{1,100}$/.test(description)))
        return refusal(400, 50035, "Invalid Form Body");
      const made = { application_id: BOT.id, type: 1, default_member_permissions: null };
      return (fake.commands = body.map((command) => ({ id: newId(), version: newId(), ...made, ...command })));
    },
  };

  function answer(call, authorization) {
    const { method, path, body } = call;
    const said = body?.data ?? body;
    if (said?.content !== undefined && !(said.allowed_mentions?.parse?.length === 0 && said.flags & 4))
      unsafe.push(said);
    if (path.startsWith("/interactions/")) return fake.answers.push(body) && noContent();
    if (authorization !== `Bot ${fake.token}`) return refusal(401, 0, "401: Unauthorized");
    const [, id, rest] = /^\/channels\/(\d+)(.*)/.exec(path) ?? [];
    if (id) return channels.has(id) ? inChannel(channels.get(id), rest, call) : refusal(404, 10003, "Unknown Channel");
    return routes[`${method} ${path}`]?.(call) ?? refusal(404, 0, "404: Not Found");
  }

  async function contentOf(request) {
    const type = request.headers.get("content-type") ?? "";
    if (!type.startsWith("multipart/")) return { body: type === "" ? undefined : await request.json() };
    const form = await request.formData();
    const upload = form.get("files[0]");
    const file = { name: upload.name, mime: upload.type, bytes: await upload.bytes() };
    return { body: JSON.parse(form.get("payload_json")), file };
  }

  function onFrame(socket, { op, d }) {
    if (op === 1) return socket.send(JSON.stringify({ op: 11 }));
    if (d.token !== fake.token) return socket.close(4004);
    if (op === 2) {
      if (d.intents & CONTENT_INTENT && !fake.mayReadContent) return socket.close(4014);
      fake.logins.remaining--;
      const session = (socket.data.session = { id: newId(), log: [], intents: d.intents, socket });
      sessions.set(session.id, session);
      return tell(session, "READY", { v: 10, user: BOT, session_id: session.id, resume_gateway_url: gatewayUrl });
    }
    const session = sessions.get(d.session_id);
    if (!session) return socket.send(JSON.stringify({ op: 9, d: false }));
    if (d.seq > session.log.length) return socket.close(4007);
    socket.data.session = Object.assign(session, { socket });
    for (const frame of session.log.slice(d.seq)) socket.send(frame);
    tell(session, "RESUMED", {});
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (files.has(request.url)) return new Response(files.get(request.url));
      const { pathname, searchParams } = new URL(request.url);
      if (pathname === "/gateway") return void server.upgrade(request, { data: {} });
      const path = decodeURIComponent(pathname).replace("/api/v10", "");
      const call = {
        method: request.method,
        path,
        query: Object.fromEntries(searchParams),
        ...(await contentOf(request)),
      };
      const intercepted = await fake.intercept(call);
      const result = intercepted ?? (await answer(call, request.headers.get("authorization")));
      if (!intercepted) departures.push(...departuresFromDescription(call, result));
      return result instanceof Response ? result : Response.json(result);
    },
    websocket: {
      open: (socket) => void socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: fake.heartbeatMs } })),
      message(socket, text) {
        fake.frames.push(JSON.parse(text));
        if (!socket.data.isDead) onFrame(socket, fake.frames.at(-1));
      },
      close(socket, code) {
        const { session } = socket.data;
        if (session?.socket !== socket) return;
        session.socket = undefined;
        if (code === 1000 || code === 1001) sessions.delete(session.id);
      },
    },
  });
  const gatewayUrl = `ws://127.0.0.1:${server.port}/gateway`;
  defer(() => {
    void server.stop(true);
    if (departures.length > 0) throw new Error(`Discord's description does not allow this: ${departures[0]}`);
    if (unsafe.length > 0) throw new Error(`this could mention or unfurl: ${JSON.stringify(unsafe[0])}`);
  });
  return Object.assign(fake, { env: { DISCORD_BOT_TOKEN: TOKEN, DISCORD_API_URL: `${server.url}api` } });
}
