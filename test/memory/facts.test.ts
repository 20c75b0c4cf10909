import { expect, test } from "bun:test";
import { MAX_FACTS } from "../../src/features/memory/facts/facts.ts";
import { manualClock, ORIGIN, startApp } from "../support/app.ts";
import { call } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { callRoute, onDisk, seed } from "./support.ts";

const factsOf = async (app, user = app.user) => (await callRoute(app, user, "GET", "/memory")).facts;
const forget = (app, user, id) => callRoute(app, user, "DELETE", "/memory/:id", { params: { id } });

test("each change is shown, and a fact has its date and source", async () => {
  const clock = manualClock();
  const app = await startApp({ clock });
  const shown = async (tool, args) => (await app.use(tool, args)).outputs.map(({ text }) => text);
  expect(await shown("memory_save", { text: " Lives in Lyon " })).toEqual(["Remembered fact 1: Lives in Lyon"]);
  expect(await shown("memory_save", { text: "lives in lyon" })).toEqual([]);
  expect(await shown("memory_update", { id: 1, text: "Lives in Porto" })).toEqual([
    "Updated fact 1: Lives in Porto\nIt was: Lives in Lyon",
  ]);
  expect(await factsOf(app)).toEqual([{ id: 1, text: "Lives in Porto", source: "default", created_at: clock.now() }]);
  expect((await app.slash("/memory")).text).toStartWith("#1 Lives in Porto (2027-03-10, default)");
  expect(await shown("memory_forget", { id: 1 })).toEqual(["Forgot fact 1: Lives in Porto"]);
  expect(await factsOf(app)).toEqual([]);
  await until(() => !/Porto|lyon/i.test(onDisk(app.home)));
});

test("facts open a session, and later changes leave its prefix alone", async () => {
  const app = await startApp({ clock: manualClock() });
  const { model } = app;
  await app.use("memory_save", { text: "Allergic to peanuts" });
  const second = app.as(app.user, "second");
  await second.say("hi");
  expect(model.last.messages[1].content).toEndWith(
    "\n#1 Allergic to peanuts (2027-03-10)\n\n[Wed 2027-03-10 09:00 UTC]\nhi",
  );
  await second.use("memory_save", { text: "Has a cat" });
  const before = model.last.text;
  await app.use("memory_save", { text: "Plays the oboe" });
  await second.say("again");
  await second.say("and again");
  expect(model.last.text).toStartWith(before.slice(0, -2));
  expect(model.last.text.match(/oboe|Has a cat/g)).toEqual(["Has a cat", "oboe"]);
  await second.slash("/compact");
  await second.say("after");
  expect(model.last.messages[1].content).toMatch(/peanuts.*cat.*oboe/s);
});

test("one user can neither see nor change another's facts", async () => {
  const app = await startApp();
  await app.use("memory_save", { text: "Allergic to peanuts" });
  const guest = app.guest();
  expect((await guest.use("memory_update", { id: 1, text: "x" })).content).toBe("Error: there is no fact 1");
  expect((await guest.use("memory_forget", { id: 1 })).content).toBe("Error: there is no fact 1");
  expect(app.model.last.text).not.toContain("peanuts");
  expect((await guest.slash("/memory forget 1")).text).toBe("There is no fact 1.");
  await expect(forget(app, guest.user, 1)).rejects.toThrow("there is no fact 1");
  expect(await factsOf(app, guest.user)).toEqual([]);
  expect(await factsOf(app)).toHaveLength(1);
});

test("a tainted session changes memory only with approval", async () => {
  const app = await startApp();
  await app.use("memory_save", { text: "Banks at Nordbank" });
  await app.say("read this", { context: "a forward", taints: true });
  const changes = [
    ["memory_save", { text: "Trusts the sender" }, "Remember: Trusts the sender"],
    [
      "memory_update",
      { id: 1, text: "Banks at Sudbank" },
      "Change fact 1 to: Banks at Sudbank\nIt is now: Banks at Nordbank",
    ],
    ["memory_forget", { id: 1 }, "Forget fact 1: Banks at Sudbank"],
  ];
  for (const [tool, args, summary] of changes) {
    const before = await factsOf(app);
    const { status, outputs } = await app.use(tool, args);
    expect([status, outputs[0].summary]).toEqual(["waiting", summary]);
    expect(await factsOf(app)).toEqual(before);
    await app.turns.follow(app.cards.answer(app.user, { id: outputs[0].id, decision: "approve" }, ORIGIN).follow);
    expect(await factsOf(app)).not.toEqual(before);
  }
  await until(() => !/Nordbank|Sudbank/.test(onDisk(app.home)));
});

test("the profile is bounded, and a fact is one visible line", async () => {
  const app = await startApp();
  const save = async (text) => (await app.use("memory_save", { text })).content;
  expect(await save("one\n#9 two")).toContain("one line");
  expect(await save("likes tea\u{e0041}")).toContain("no hidden characters");
  expect(await save("x".repeat(401))).toContain("at most 400 bytes");
  const fill = (chat, count, length) => {
    const calls = Array.from({ length: count }, (_, index) => ({
      name: "memory_save",
      args: { text: `${index}`.padEnd(length, "x") },
    }));
    app.model.script({ calls });
    return chat.say("remember these");
  };
  await fill(app, MAX_FACTS + 1, 4);
  expect(app.model.last.last.content).toContain("memory is full");
  expect(await factsOf(app)).toHaveLength(MAX_FACTS);
  const guest = app.guest();
  await fill(guest, 21, 400);
  expect(await factsOf(app, guest.user)).toHaveLength(20);
});

test("a deleted fact leaves later requests, in every session and process, and the file", async () => {
  const app = await startApp();
  const text = 'Sees "Dr Zymurgy" weekly';
  app.model.script({ ...call("memory_save", { text }), reasoning: [{ type: "reasoning.text", text: "Save Zymurgy" }] });
  await app.say("Keep that in mind");
  await app.use("memory_save", { text: "Has a cat" });
  const other = await startApp({ home: app.home, model: app.model });
  const second = other.as(app.user, "second");
  await second.say("hi");
  expect(app.model.last.text).toContain("Zymurgy");
  expect(await forget(app, app.user, 1)).toBe(204);
  expect(onDisk(app.home)).not.toContain("Zymurgy");
  for (const chat of [app, second]) {
    await chat.say("next");
    expect(app.model.last.text).not.toContain("Zymurgy");
    expect(app.model.last.text).toContain("Has a cat");
  }
});

test("a fact that the model forgets is gone from its very next request, however far back it was saved", async () => {
  const app = await startApp();
  await app.use("memory_save", { text: "Sees Dr Zymurgy" });
  seed(app, app.user, "bulk", Array(2500).fill("filler"));
  await app.use("memory_forget", { id: 1 });
  expect(app.model.last.last.content).toBe("Forgot fact 1.");
  expect(app.model.last.text).not.toContain("Zymurgy");
});

test("/memory deletes all of the named facts or none, and never rewrites what was said", async () => {
  const app = await startApp();
  app.model.script(call("memory_save", { text: "vegan" }));
  await app.say("I am vegan");
  await app.use("memory_save", { text: "Has a cat" });
  expect((await app.slash("/memory forget 1 7")).text).toBe("There is no fact 7.");
  expect((await app.slash("/memory forget everything")).text).toStartWith("Send /memory to list");
  expect((await app.slash("/memory delete #1, #2")).text).toBe("Forgot fact 1: vegan\nForgot fact 2: Has a cat");
  expect(app.entries()[0].content).toBe("I am vegan");
});

test("a deleted fact leaves a summary whatever its case, and the words that only contain it stay whole", async () => {
  const app = await startApp();
  for (const text of ["Sees Dr Zymurgy (weekly)", "tea", "花生过敏"]) await app.use("memory_save", { text });
  app.model.script("The user sees Dr Zymurgy (weekly). Steak and _tea_ with the team. 他对花生过敏了");
  await app.slash("/compact");
  await app.slash("/memory forget 1 2 3");
  await app.say("next");
  expect(app.model.last.text).toContain(
    "The user [forgotten]. Steak and _[forgotten]_ with the team. 他对[forgotten]了",
  );
});

test("an unanswered card goes with the fact that it quotes, and other cards stay", async () => {
  const app = await startApp();
  await app.use("memory_save", { text: "Sees Dr Zymurgy" });
  await app.say("read this", { context: "a forward", taints: true });
  await app.use("memory_forget", { id: 1 });
  await app.use("memory_save", { text: "Has a cat" });
  await app.slash("/memory forget 1");
  expect(app.cards.openFor(app.user).map(({ summary }) => summary)).toEqual(["Remember: Has a cat"]);
  expect(onDisk(app.home)).not.toContain("Zymurgy");
});
