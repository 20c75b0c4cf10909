// One errand is run against our fake and against Vercel's `emulate`, which knows nothing of it. That has no Socket Mode.
import { expect, test } from "bun:test";
import { resolve } from "node:path";
import { systemClock } from "../../src/base/clock.ts";
import { formatted } from "../../src/channels/chat/formatted.ts";
import { plain } from "../../src/channels/chat/split.ts";
import { slackAdapter } from "../../src/channels/slack/adapter.ts";
import { Api, whoAmI } from "../../src/channels/slack/api.ts";
import { CatchUp } from "../../src/channels/slack/catch-up.ts";
import { Directory } from "../../src/channels/slack/directory.ts";
import { Events } from "../../src/channels/slack/events.ts";
import { recent } from "../../src/channels/slack/history.ts";
import { SCOPES } from "../../src/channels/slack/manifest.ts";
import { ownWords } from "../../src/channels/slack/reading.ts";
import { defer } from "../support/cleanup.ts";
import { fakeSlack } from "../support/fake-slack.ts";
import { freePort } from "../support/ports.ts";

/** It grants the manifest's scopes and no others. */
async function emulator() {
  const slack = {
    strict_scopes: true,
    users: [{ name: "one", real_name: "User 1", profile: { display_name: "" } }],
    oauth_apps: [{ client_id: "1.2", client_secret: "s", name: "Athena", redirect_uris: [], bot_name: "athena" }],
    tokens: [
      { token: "xoxb-bot", user: "athena", scopes: SCOPES },
      { token: "xoxp-person", user: "one", scopes: SCOPES },
    ],
  };
  const options = { service: "slack", hostname: "127.0.0.1", port: freePort(), seed: { slack } };
  options.baseUrl = `http://127.0.0.1:${options.port}`;
  const script = `await (await import("emulate")).createEmulator(${JSON.stringify(options)}); console.log("ready");`;
  const child = Bun.spawn([process.execPath, "-e", script], { env: {}, cwd: resolve(import.meta.dir, "../..") });
  defer(() => (child.kill(), child.exited));
  await child.stdout.getReader().read();
  const config = { SLACK_API_URL: `${options.baseUrl}/api`, SLACK_BOT_TOKEN: "xoxb-bot" };
  const person = new Api({ ...config, SLACK_BOT_TOKEN: "xoxp-person" });
  const say = async (channel, fields) => (await person.chat.postMessage({ channel, ...fields })).ts;
  return { config, user: (await person.auth.test()).user_id, say };
}

function fake() {
  const slack = fakeSlack();
  return { config: slack.env, user: "U1", say: (channel, fields) => slack.add(channel, { user: "U1", ...fields }).ts };
}

test.each([
  ["the emulator", emulator],
  ["the fake", fake],
])("the adapter's calls do what it expects of them at %s", async (_name, start) => {
  const { config, user, say } = await start();
  const adapter = slackAdapter({ config });
  const api = new Api(config);
  const directory = new Directory(api);
  const self = await whoAmI(api);
  expect(self).toMatchObject({ name: "athena", missingScopes: [] });
  const { channel } = await directory.targetOf(user);
  const history = (thread_ts) => recent(api, { channel, thread_ts }, "0.0");
  const again = (key) => ({ key, isRepeat: true, since: Date.now() - 60_000 });

  const keys = [[{ label: "Approve", data: "approve 1", style: "success" }]];
  for (const key of ["a", "a", "b"]) await adapter.send(user, formatted(`**${key}** <!channel>`), keys, again(key));
  const [newest, oldest, ...others] = await history();
  expect([ownWords(oldest), ownWords(newest), others]).toEqual(["a <!channel>", "b <!channel>", []]);
  expect(newest.text).toBe("b &lt;!channel&gt;");

  const thread = `${user}:${oldest.ts}`;
  for (const key of ["c", "c"]) await adapter.send(thread, plain("below"), undefined, again(key));
  const preview = await adapter.editable.post(thread, plain("Hel"), keys);
  await adapter.editable.edit(thread, preview, plain("Hello"), keys);
  expect((await history(oldest.ts)).map(ownWords)).toEqual(["a <!channel>", "below", "Hello"]);
  await adapter.rewrite(user, await adapter.send(user, plain("b"), keys, again("b")), plain("Approved"));
  expect(ownWords((await history())[0])).toBe("Approved");
  await adapter.editable.remove(thread, preview);
  expect((await history(oldest.ts)).map(ownWords)).toEqual(["a <!channel>", "below"]);

  const file = { name: "a b.bin", mime: "application/octet-stream", bytes: new Uint8Array([0, 255, 13, 10]) };
  for (const key of ["d", "d"]) await adapter.sendFile(user, file, { asPhoto: false, sending: again(key) });
  const uploads = (await history()).flatMap(({ files }) => files);
  expect(uploads).toMatchObject([{ name: "a b.bin", size: 4 }]);
  expect(await adapter.download(uploads[0].id, new AbortController().signal)).toEqual(file.bytes);

  const cursor = await say(channel, { text: "taken" });
  await say(channel, { text: "first" });
  await say(channel, { text: "second", thread_ts: oldest.ts });
  await say(channel, { text: "third" });
  const listener = { positions: () => [], cursor: () => cursor, admits: () => true };
  const wire = { api, directory, ask: (request) => request(), warn: expect.unreachable };
  const missed = await new CatchUp(wire, listener, systemClock.now()).missed(self.id, true);
  const reader = new Events(api, directory, listener, self.id);
  const events = await Promise.all(missed.map((each) => reader.ofMessage(each.channel, each.message)));
  expect(events.flat()).toMatchObject([
    { address: user, speaker: { id: user, label: "User 1" }, message: { words: "first" } },
    { address: thread, message: { words: "second", quoted: { words: "a <!channel>" } } },
    { address: user, message: { words: "third" } },
  ]);

  await expect(adapter.send("CNOWHERE", plain("lost"))).rejects.toMatchObject({ status: 403 });
  await expect(whoAmI(new Api({ ...config, SLACK_BOT_TOKEN: "xoxb-wrong" }))).rejects.toMatchObject({ status: 401 });
});
