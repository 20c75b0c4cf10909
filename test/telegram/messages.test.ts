import { expect, test } from "bun:test";
import { gate, startBot } from "../support/bot.ts";
import { defer } from "../support/cleanup.ts";
import { failure, never } from "../support/fake-model.ts";
import { BOT } from "../support/fake-telegram.ts";
import { noiseJpeg, noisePng } from "../support/pictures.ts";
import { until } from "../support/wait.ts";

const FORWARD = { forward_origin: { type: "hidden_user", date: 1, sender_user_name: "Ann" } };
const fenced = (text) => new RegExp(`<untrusted-[^>]*>\\n[^<]*${text}[^<]*</untrusted-`);
const images = (request) =>
  request.messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap((part) => part.image_url?.url ?? []);
const voice = (telegram, fields) => ({
  voice: telegram.file(Buffer.from("OggS"), { duration: 60, mime_type: "audio/ogg", ...fields }),
});
const isTainted = (query) => query("SELECT 1 FROM sessions WHERE tainted").length > 0;

test("commands are in the menu, and /sessions offers buttons", async () => {
  const { chat, telegram, heard } = startBot();
  expect(await chat.ask("/start")).toContain('"default"');
  expect(await chat.ask("/nope")).toContain("/switch NAME");
  expect(await chat.ask("/new@athena_test_bot work")).toContain('"work"');
  chat.say("/sessions");
  await chat.press(await chat.next(), "default");
  expect((await chat.next()).text).toContain('Now in "default"');
  await chat.ask("/usr/bin is a path");
  expect(heard()).toEqual(["/usr/bin is a path"]);
  const menu = telegram.callsTo("setMyCommands")[0].commands.map(({ command }) => command);
  expect(menu).toEqual(expect.arrayContaining(["new", "sessions", "switch", "usage", "link", "help", "stop"]));
});

test("a paste in three parts is one turn", async () => {
  const { chat, telegram, model, heard } = startBot();
  const parts = ["a".repeat(3700), `/etc ${"b".repeat(3895)}`, "c".repeat(600)];
  for (const part of parts) {
    chat.say(part);
    await telegram.confirmed();
  }
  await chat.next();
  expect(model.requests).toHaveLength(1);
  expect(heard()).toEqual([parts.join("\n")]);
});

test("a burst of forwards is one turn, marked as someone else's, and none acts as a command", async () => {
  const { chat, telegram, model, heard, query } = startBot();
  chat.say("sum these up");
  chat.say("/new theirs", FORWARD);
  await telegram.confirmed();
  chat.say("confirm #1 ABCD2345", FORWARD);
  expect((await chat.next()).text).toBe("ok");
  expect(model.requests).toHaveLength(1);
  expect(heard()[0]).toMatch(fenced("From: Ann\n/new theirs"));
  expect(heard()[0]).toMatch(fenced("confirm #1"));
  expect(query("SELECT content FROM messages WHERE role = 'user'")).toEqual([{ content: "sum these up" }]);
  expect(query("SELECT name, tainted FROM sessions")).toEqual([{ name: "default", tainted: 1 }]);
});

test("forwards that say the same are all told, and what a paste replies to is told once", async () => {
  const { chat, heard } = startBot();
  for (const text of ["Paid 5.00", "Paid 5.00", "Paid 9.00", "Paid 5.00"]) chat.say(text, FORWARD);
  const reply_to_message = { message_id: 1, from: BOT, text: "Send me the list" };
  for (const text of ["a".repeat(3000), "b"]) chat.say(text, { reply_to_message });
  await chat.next();
  expect(heard()[0].match(/Paid \d|Send me/g)).toEqual(["Paid 5", "Paid 5", "Paid 9", "Paid 5", "Send me"]);
});

test("the model sees replies, quotes, hidden links, edits and places", async () => {
  const { chat, heard, query, model } = startBot();
  const told = async (send) => (send(), await chat.next(), heard().at(-1));
  const older = { message_id: 1, from: BOT, text: "Dentist on Tuesday at 9" };
  expect(await told(() => chat.say("push this to Friday", { reply_to_message: older }))).toBe(
    '[In reply to your earlier message: "Dentist on Tuesday at 9"]\npush this to Friday',
  );
  expect(await told(() => chat.say("why", { reply_to_message: older, quote: { text: "at 9" } }))).toContain(
    'Quoting your earlier message: "at 9"',
  );
  const entities = [{ type: "text_link", offset: 8, length: 4, url: "https://x.example/a" }];
  let sent;
  expect(await told(() => (sent = chat.say("😀 read this", { entities })))).toContain(
    '"this" link to https://x.example/a',
  );
  expect(await told(() => chat.edit(sent, { text: "skip it", entities: [] }))).toMatch(
    /edited an earlier message.*\nskip it/,
  );
  const location = { latitude: 59.9, longitude: 10.7 };
  expect(await told(() => (sent = chat.send({ location, venue: { title: "Cafe", address: "Main St" } })))).toMatch(
    /59.9.*10.7.*\n.*Cafe, Main St/,
  );
  expect(isTainted(query)).toBe(false);

  chat.edit(sent, { location: { latitude: 60, longitude: 11 } });
  expect(await told(() => chat.say("true?", { reply_to_message: { text: "a claim", ...FORWARD } }))).toMatch(
    fenced("a claim"),
  );
  expect(isTainted(query)).toBe(true);
  expect(model.requests).toHaveLength(6);
});

test("an album is one turn with its caption, which is never a command", async () => {
  const { chat, telegram, model, heard } = startBot();
  const pictures = [await noiseJpeg(30, 20), await noiseJpeg(20, 30)];
  for (const [index, bytes] of pictures.entries()) {
    const photo = [telegram.file(bytes, { width: 30 }), telegram.file(Buffer.from("thumbnail"), { width: 9 })];
    chat.send({ media_group_id: "album", photo, caption: index === 1 ? "/new look" : undefined });
    await telegram.confirmed();
  }
  await chat.next();
  expect(model.requests).toHaveLength(1);
  expect(heard()[0]).toStartWith("/new look\n");
  expect(images(model.last)).toEqual(pictures.map((bytes) => `data:image/jpeg;base64,${bytes.toBase64()}`));
});

test("a file is named safely, a large image is scaled, and a text-only model gets a note", async () => {
  const { chat, telegram, model, heard } = startBot();
  const sendFile = (bytes, file_name, mime_type) => (
    chat.send({ document: telegram.file(bytes, { file_name, mime_type }) }), chat.next()
  );
  await sendFile(Buffer.from("a,b"), "../my$data.csv", "text/csv");
  expect(heard()[0]).toContain('"_my_data.csv", text/csv, 3 bytes');
  expect(heard()[0]).toMatch(fenced("a,b"));
  await sendFile(Buffer.from("not a picture"), "fake.png", "image/png");
  expect(images(model.last)).toEqual([]);

  model.script({ text: "A scan", inputTokens: 2000 });
  await sendFile(await noisePng(1200, 1200), "scan.png", "image/png");
  expect(images(model.last).map((url) => url.length < 5_000_000)).toEqual([true]);

  model.script(failure(404, "No endpoints found that support image input"), "I cannot see it");
  const photo = [telegram.file(await noiseJpeg(8, 8), { width: 8 })];
  expect(await chat.ask("what is this?", { reply_to_message: { photo } })).toBe("I cannot see it");
  expect(model.last.text).toContain("could not be shown the image");
});

test("what cannot be taken gets one reply that says why, and the bot goes on", async () => {
  const { chat, telegram, model } = startBot();
  const answer = async (fields) => (chat.send(fields), (await chat.next()).text);
  expect(await answer({ sticker: { file_id: "s" } })).toContain("cannot read that kind");
  expect(await answer({ document: { file_id: "big", file_size: 21 * 2 ** 20 } })).toContain("20 MB");
  expect(await answer(voice(telegram, { file_size: 21 * 2 ** 20 }))).toContain("20 MB");
  expect(telegram.callsTo("getFile")).toEqual([]);
  expect(await answer({ document: telegram.file(new Uint8Array(21 * 2 ** 20), { file_size: undefined }) })).toContain(
    "20 MB",
  );
  expect(await answer({ document: { file_id: "gone" } })).toContain("could not download");
  chat.send({ pinned_message: { text: "pinned" } });
  telegram.push({ message: { text: 5 } });
  expect(await chat.ask("hi")).toBe("ok");
  expect(model.requests).toHaveLength(1);
});

test("a slow download keeps its chat's order, delays no other chat, and yields to /stop", async () => {
  const { chat, telegram, heard, model } = startBot({ allow: [42, 43] });
  const downloaded = gate();
  telegram.before.download = () => downloaded.opened;
  chat.send({ caption: "first", document: telegram.file(Buffer.from("text")) });
  chat.say("second");
  expect(await telegram.chat(43).ask("hi")).toBe("ok");
  downloaded.open();
  await until(() => model.last.text.includes("second"));
  expect(heard()).toEqual([expect.stringMatching(/\nfirst\n.*web_fetch/s), "second"]);

  const other = telegram.chat(43);
  await other.next();
  telegram.before.download = never;
  other.send({ document: telegram.file(Buffer.from("text")) });
  await until(() => telegram.callsTo("download").length === 2);
  expect(await other.ask("/stop")).toBe("Stopped.");
  telegram.before.download = undefined;
  other.send({ document: telegram.file(Buffer.from("text")) });
  expect((await other.next()).text).toBe("ok");
});

test("a voice note needs only the OpenRouter key, and counts toward the budget", async () => {
  const { chat, telegram, model, heard, query } = startBot({ env: { ATHENA_DAILY_USD: "1" } });
  const forms = [];
  const answers = [
    { text: " /new milk ", usage: { cost: 0.25 } },
    { text: "their words" },
    { text: "", usage: { cost: 1 } },
  ];
  model.routes["/audio/transcriptions"] = async (request) => (
    forms.push(await request.formData()), Response.json(answers.shift())
  );
  const answer = async (fields) => (chat.send({ ...voice(telegram), ...fields }), (await chat.next()).text);
  expect(await answer({ caption: "list" })).toBe("ok");
  expect([forms[0].get("model"), forms[0].get("file").name, await forms[0].get("file").text()]).toEqual([
    "openai/whisper-large-v3",
    "voice.ogg",
    "OggS",
  ]);
  expect(query("SELECT content FROM messages WHERE role = 'user'")).toEqual([{ content: "list\n\n/new milk" }]);
  await answer({ via_bot: BOT });
  expect(heard().at(-1)).toMatch(fenced("their words"));
  expect(await answer()).toBe("I could not transcribe that voice note.");
  expect(query("SELECT charged_usd AS usd FROM spend WHERE kind = 'voice'").map(({ usd }) => usd)).toEqual([
    0.25, 0.006, 1,
  ]);
  expect(await answer()).toContain("budget");
  expect([forms.length, query("SELECT 1 FROM blobs").length]).toEqual([3, 0]);
});

test("Cloudflare transcribes when it is set up, and gets only its own token", async () => {
  const requests = [];
  const cloudflare = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      requests.push([
        new URL(request.url).pathname,
        request.headers.get("authorization"),
        request.headers.get("content-type"),
        await request.json(),
      ]);
      return Response.json(requests.length === 1 ? { success: true, result: { text: "hello" } } : { success: false });
    },
  });
  defer(() => cloudflare.stop(true));
  const env = {
    CLOUDFLARE_API_URL: cloudflare.url.origin,
    CLOUDFLARE_ACCOUNT_ID: "acct",
    CLOUDFLARE_API_TOKEN: "cloudflare-token",
  };
  const { chat, telegram, heard } = startBot({ env });
  chat.send(voice(telegram));
  await chat.next();
  expect(heard()[0]).toEndWith("\nhello");
  expect(requests).toEqual([
    [
      "/accounts/acct/ai/run/@cf/openai/whisper-large-v3-turbo",
      "Bearer cloudflare-token",
      expect.stringContaining("application/json"),
      { audio: btoa("OggS"), task: "transcribe" },
    ],
  ]);
  chat.send(voice(telegram));
  expect((await chat.next()).text).toBe("I could not transcribe that voice note.");
});

test("a reply to a file brings the file, unless it is too large to fetch", async () => {
  const { chat, telegram, heard } = startBot();
  const document = telegram.file(Buffer.from("oat milk"), { file_name: "list.txt", mime_type: "text/plain" });
  await chat.ask("what is on it?", { reply_to_message: { document } });
  expect(heard().at(-1)).toContain("oat milk");
  const video = { file_id: "big", file_size: 21 * 2 ** 20 };
  expect(await chat.ask("thanks", { reply_to_message: { video } })).toBe("ok");
});

test("a forwarded rich message is read as someone else's text", async () => {
  const { chat, heard } = startBot();
  const rich_message = { blocks: [{ type: "paragraph", text: "Doors open at six" }] };
  chat.send({ rich_message, forward_origin: { sender_user_name: "Eve" } });
  await chat.next();
  expect(heard().at(-1)).toMatch(/<untrusted-.*From: Eve\nDoors open at six/s);
});

test("a self-hosted server that serves no files is named as the cause", async () => {
  const { chat, telegram } = startBot();
  const answer = async () => (chat.send({ document: telegram.file(Buffer.from("a")) }), (await chat.next()).text);
  telegram.before.download = () => new Response("Not Found", { status: 404 });
  expect(await answer()).toContain("does not serve /file/");
  telegram.before.getFile = () => Response.json({ ok: true, result: { file_path: "/var/lib/bot-api/a.txt" } });
  expect(await answer()).toContain("--local");
});

test("a HEIC photo that cannot be converted gets the host's own line, before the reply", async () => {
  const { chat, telegram } = startBot();
  chat.send({ document: telegram.file(Buffer.from("\0\0\0\x18ftypheic"), { file_name: "IMG_1.HEIC" }) });
  expect((await chat.next()).text).toMatch(/^I cannot see IMG_1.HEIC.*Please send a JPEG/);
  expect((await chat.next()).text).toBe("ok");
});
