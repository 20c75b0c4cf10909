import { expect, test } from "bun:test";
import { parseSlash } from "../../src/channels/slash/dispatch.ts";
import { startApp } from "../support/app.ts";
import { call, failure, never, said } from "../support/fake-model.ts";

test("a command is a slash and one word", () => {
  expect(parseSlash("/New@athena_bot  my\nnotes ")).toEqual({ name: "new", args: "my\nnotes" });
  for (const text of ["/usr/bin is a path", "/", "see /help"]) expect(parseSlash(text)).toBeUndefined();
});

test("/new, /sessions and /switch", async () => {
  const { slash, say, store, user, guest } = await startApp();
  await say("hi");
  expect((await slash("/new")).switchTo.name).toBe("chat-2");
  expect((await slash("/new chat-2")).text).toBe('You already have a session named "chat-2".');
  expect(store.sessions.current(user).name).toBe("chat-2");
  const { text, buttons } = await slash("/sessions");
  expect(text.split("\n").sort()).toEqual(["* default (2 messages)", "- chat-2 (0 messages)"]);
  expect((await slash(buttons[0].command)).switchTo.name).toBe("chat-2");
  expect((await guest().slash(buttons[0].command)).switchTo).toBeUndefined();
  expect((await slash("/switch nowhere")).text).toContain("no session named");
});

test("/model and /budget are the owner's alone, and last", async () => {
  const first = await startApp();
  for (const text of ["/model a/b", "/budget 100"])
    expect((await first.guest().slash(text)).text).toStartWith("Only the owner");
  expect((await first.guest().slash("/help")).text).not.toContain("/budget");
  expect((await first.slash("/model a/no-such")).text).toContain("stays openai/gpt-6-luna");
  expect((await first.slash("/budget 1,5")).text).toContain("such as");
  await first.slash("/model a/b");
  await first.slash("/budget $7.50");
  await first.close();
  const { say, slash, model } = await startApp({ home: first.home });
  await say("hi");
  expect(model.last.model).toBe("a/b");
  expect((await slash("/usage")).text).toMatch(
    /^default: 1 turn, 1 call, .*\$0\.0001\nLast 24 hours: \$0\.0001 of \$7\.50\.$/,
  );
  expect((await slash("/model default")).text).toContain("openai/gpt-6-luna");
});

test("/undo leaves out one turn at a time, and lists the effects that remain", async () => {
  const { slash, say, model } = await startApp();
  await say("keep");
  await say("second");
  model.script(call("now"), call("timezone_set", { timezone: "Asia/Tokyo" }));
  await say("I moved");
  expect((await slash("/undo")).text).toBe('I no longer see the turn "I moved". What it did stays done: timezone_set.');
  expect((await slash("/undo")).text).toBe('I no longer see the turn "second".');
  await say("next");
  expect(model.last.messages.slice(1).map(said)).toEqual(["keep", "ok", "next"]);
});

test("/undo of a turn with no words of the user's quotes none", async () => {
  const { slash, say } = await startApp();
  await say("", { context: "[Location: latitude 53.8, longitude -1.5]" });
  expect((await slash("/undo")).text).toBe("I no longer see the last turn.");
});

test("/retry continues a failed turn without repeating its steps, and resends a refused one", async () => {
  const { slash, say, model, engine, entries } = await startApp();
  expect((await slash("/retry")).text).toContain("no unfinished turn");
  model.script(
    call("now"),
    failure(402, "no credit"),
    "continued",
    failure(403, "flagged"),
    ({ last }) => `re ${said(last)}`,
  );
  await say("one").catch(() => {});
  expect((await engine.turns.follow((await slash("/retry")).follow)).reply).toBe("continued");
  expect(entries().filter(({ role }) => role === "tool")).toHaveLength(1);
  await say("two").catch(() => {});
  expect((await engine.turns.follow((await slash("/retry")).follow)).reply).toBe("re two");
});

test("/stop answers during a turn, when /undo and /retry refuse", async () => {
  const { slash, send, model } = await startApp();
  model.script(never);
  send("go");
  for (const text of ["/undo", "/retry"]) expect((await slash(text)).text).toContain("in progress");
  expect([(await slash("/stop")).text, (await slash("/stop")).text]).toEqual(["Stopped.", "Nothing is running."]);
});

test("/model offers a dozen matches at most, and /model here changes one chat", async () => {
  const { slash, say, as, user, model } = await startApp();
  const ids = ["acme/Large", ...Array.from({ length: 30 }, (_, index) => `acme/small-${index}`)];
  model.routes["/models"] = () => Response.json({ data: ids.map((id) => ({ id })) });
  const many = await slash("/model small");
  expect([many.text, many.buttons.length]).toEqual([expect.stringContaining("30 models"), 12]);
  const { buttons } = await slash("/model here large acme");
  expect(buttons).toEqual([{ label: "acme/Large", command: "/model here acme/Large" }]);
  await slash(buttons[0].command);
  await say("hi");
  await as(user, "other").say("hi");
  expect((await slash("/model")).text).toContain("acme/Large in this chat, and openai/gpt-6-luna elsewhere");
  expect((await slash("/model acme/small-1")).text).toContain("This chat keeps acme/Large");
  await slash("/model here default");
  await say("hi");
  expect(model.requests.map((request) => request.model)).toEqual(["acme/Large", "openai/gpt-6-luna", "acme/small-1"]);
});

test("/think is anyone's, for one chat", async () => {
  const { guest, say, model } = await startApp({ env: { ATHENA_REASONING: "low" } });
  const visitor = guest();
  expect((await visitor.slash("/think")).text).toContain("the default, low");
  expect((await visitor.slash("/think harder")).refused).toBe(true);
  await visitor.slash("/think High");
  expect((await visitor.slash("/think")).buttons.map(({ label }) => label)).toEqual([
    "off",
    "low",
    "medium",
    "default",
  ]);
  await visitor.say("hi");
  await say("hi");
  await visitor.slash("/think default");
  await visitor.say("hi");
  expect(model.requests.map(({ reasoning }) => reasoning.effort)).toEqual(["high", "low", "low"]);
});
