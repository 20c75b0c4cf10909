import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { API_TOKEN, installation } from "../support/binary.ts";
import { startBot } from "../support/bot.ts";
import { call } from "../support/fake-model.ts";
import { badRequest, tooMany } from "../support/fake-telegram.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

const MIB = 2 ** 20;

function largestFile(query) {
  return query("SELECT max(length(bytes)) AS size FROM blobs")[0].size;
}

test("a large text file is read to its last page, and is stored once", async () => {
  const { serve, model, query } = installation();
  const { api } = await serve();
  const id = await api.newSession();
  const bytes = Buffer.from(`${"é a line of fifteen\n".repeat(200_000)}the end`);
  const results = () => model.last.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  const page = (number) => (request) =>
    call("web_fetch", { url: /attachment:[\w-]+\.txt/.exec(request.text)[0], page: number() });
  model.script(
    page(() => 1),
    page(() => Number(/Page 1 of (\d+)/.exec(results()[0])[1])),
    "Read.",
  );
  // As `base64` writes it.
  const data = bytes.toBase64().replace(/.{76}/g, "$&\n");
  const answer = await api.post(`/sessions/${id}/inputs`, { text: "Read it.", files: [{ name: "a.txt", data }] });
  expect(answer.status).toBe(202);
  await until(async () => (await api.messages(id)).at(-1)?.content === "Read.");
  expect(results()[1]).toContain("é a line of fifteen\nthe end");
  expect(query("SELECT total(length(bytes)) AS size FROM blobs")).toEqual([{ size: bytes.length }]);
});

test("a large file in a chat completion is kept whole", async () => {
  const { serve, model, query } = installation();
  const { api } = await serve();
  model.script(() => `${largestFile(query)}`);
  const file = { filename: "a.bin", file_data: `data:application/zip;base64,${randomBytes(3 * MIB).toBase64()}` };
  const messages = [{ role: "user", content: [{ type: "file", file }] }];
  expect((await api.post("/v1/chat/completions", { messages })).body.choices[0].message.content).toBe(`${3 * MIB}`);
});

test("a large upload that is refused says why, and leaves nothing", async () => {
  const { serve, query } = installation();
  const { api, url } = await serve();
  const id = await api.newSession();
  const data = randomBytes(3 * MIB).toBase64();
  const post = async (session, body) => {
    const headers = { authorization: `Bearer ${API_TOKEN}` };
    const response = await fetch(`${url}/sessions/${session}/inputs`, { method: "POST", headers, body });
    return (await response.json()).error.message;
  };
  const upload = (content) => JSON.stringify({ text: "See.", files: [{ name: "a.bin", data: content }] });
  expect(await post(id, upload(data).slice(0, -1))).toBe("the body is not JSON");
  expect(await post(id, upload(`${data}!`))).toContain("a.bin is not base64");
  expect(await post(crypto.randomUUID(), `\ufeff${upload(data)}`)).toContain("no such session");
  const deep = `{"text":"a","b":${"[".repeat(MIB)}${"]".repeat(MIB)}}`;
  for (const body of [deep, JSON.stringify({ text: "a", b: Array(MIB).fill({}) })])
    expect(await post(id, body)).toBe("a body of over 2 MB may have 100000 values, nested 100 deep");
  expect(query("SELECT 1 FROM blobs")).toEqual([]);
});

test.skipIf(NO_BUBBLEWRAP)(
  "a large file goes to the sandbox and back, whole, whatever Telegram first answers",
  async () => {
    const { telegram, chat, model, query } = startBot({ env: { ...SANDBOX_ENV, PATH: process.env.PATH } });
    const bytes = randomBytes(5 * MIB + 1);
    const sending = ({ text }) => call("send_file", { path: /\/workspace\/inbox\/[\w-]+\.bin/.exec(text)[0] });
    const answers = [tooMany(1), undefined, badRequest("no")];
    telegram.before.sendDocument = () => answers.shift();
    model.script(sending, sending, () => `The largest file: ${largestFile(query)}`);
    chat.send({ document: telegram.file(bytes, { file_name: "a.bin" }), caption: "Send it back twice." });
    await until(() => chat.received.length === 3);
    const [reply, sent, refused] = chat.received;
    expect(reply.text).toBe(`The largest file: ${bytes.length}`);
    expect(bytes.equals(sent.document.bytes)).toBe(true);
    expect(refused.text).toEndWith("a.bin: Telegram refused it.");
  },
);
