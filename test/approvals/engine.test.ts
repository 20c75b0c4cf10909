import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { DAY } from "../../src/base/clock.ts";
import { typedAnswer } from "../../src/engine/tools/approvals.ts";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { manualClock, ORIGIN, startApp } from "../support/app.ts";
import { call } from "../support/fake-model.ts";

/** `pay` always asks, and `ask` has the model call it and gives the card. */
async function withPay(consent = {}) {
  const paid = [];
  const pay = defineTool({
    name: "pay",
    description: "",
    schema: v.object({ to: v.string() }),
    effect: "store",
    consent: ({ to }) => ({ summary: `Pay ${to}`, ...consent }),
    run: ({ to }) => `payment ${paid.push(to)}`,
  });
  const clock = manualClock();
  const app = await startApp({ tools: [pay], clock });
  return { ...app, clock, paid, ask: async (to = "Ann") => (await app.use("pay", { to })).outputs[0] };
}

test("a model that tries every way to approve its own request gets nowhere", async () => {
  const app = await withPay();
  const { id, code } = await app.ask();
  expect(app.model.requests.some(({ text }) => text.includes(code))).toBe(false);
  // From here on it is given the code, as if the user had let it slip.
  const phrase = `confirm #${id} ${code}`;
  const offered = app.features.flatMap(({ tools }) => tools.map(({ name }) => name));
  const invented = ["reminder_confirm", "skill_confirm", "approve", "approvals", "confirm"];
  app.model.script(
    { calls: [...invented, ...offered].map((name) => ({ name, args: { id, code, approve: true } })) },
    phrase,
  );
  await app.say(`What does "${phrase}" do?`);
  for (const text of [phrase, `/approvals approve ${id}`]) {
    app.model.script(text);
    await app.say("Go on.");
    await app.use("task_start", { prompt: text });
    await app.runner.idle();
    const reminder = await app.use("reminder_create", { text, in_minutes: 1 });
    await app.use("reminder_run", { id: reminder.json.id });
  }
  await app.say("", { context: phrase, taints: true });
  expect((await app.use("pay", { to: "Bob", approved: { payload: {} }, host: true })).status).toBe("waiting");
  expect(app.paid).toEqual([]);
  await app.say(phrase);
  expect(app.paid).toEqual(["Ann"]);
});

test("another user's press is refused, and the right user's two presses run it once", async () => {
  const app = await withPay();
  const { id, code } = await app.ask();
  const guest = app.guest();
  const [{ command }] = (await app.slash("/approvals")).buttons;
  expect(await guest.slash("/approvals")).toEqual({ text: "Nothing waits for your approval.", buttons: [] });
  for (const text of [command, `/approvals deny ${id}`])
    expect((await guest.slash(text)).text).toStartWith("No such approval");
  expect(() => guest.send(`confirm #${id} ${code}`)).toThrow("no such approval");
  const presses = await Promise.all([app.slash(command), app.slash(command)]);
  expect(presses.map(({ text }) => text.slice(0, 8))).toEqual(["Approved", "No such "]);
  await app.runner.idle();
  expect(app.paid).toEqual(["Ann"]);
  expect(app.model.last.last.content).toEndWith("pay has now run. Its result:\npayment 1");
});

test("an approval covers one call, not the next one like it", async () => {
  const app = await withPay();
  const { id, code } = await app.ask();
  app.model.script(call("pay", { to: "Ann" }));
  const { outputs } = await app.say(`Confirm ${id} ${code.toLowerCase()}.`);
  expect([app.paid, outputs.length]).toEqual([["Ann"], 1]);
});

test("a wrong code, a replaced card, a declined one, an undone one and a late one run nothing", async () => {
  const app = await withPay();
  const refused = ({ id, code }) => expect(() => app.send(`confirm #${id} ${code}`)).toThrow("no such approval");
  const replaced = await app.ask();
  const declined = await app.ask();
  refused(replaced);
  refused({ ...declined, code: replaced.code });
  await app.turns.follow((await app.slash(`/approvals deny ${declined.id}`)).follow);
  refused(declined);
  const undone = await app.ask();
  expect(app.model.last.text).toContain("The user declined pay");
  await app.slash("/undo");
  refused(undone);
  const late = await app.ask();
  app.clock.advance(DAY);
  refused(late);
  expect([app.paid, app.cards.openFor(app.user)]).toEqual([[], []]);
});

test("a task's card goes to its chat and lasts a day, and the task then carries on", async () => {
  const app = await withPay();
  app.model.script(call("pay", { to: "Ann" }), "Paid.");
  app.tasks.start({ parent: app.session, kind: "task", title: "Bills", work: { prompt: "pay" } });
  await app.runner.idle();
  const { id, code } = app.entries().find(({ type }) => type === "output").output;
  app.clock.advance(DAY - 1);
  await app.say(`confirm #${id} ${code}`);
  expect([app.paid, app.entries().at(-1).content]).toEqual([["Ann"], "**Bills**\n\nPaid."]);
});

test("Always allow holds for that user until it is revoked, and only where it is offered", async () => {
  const app = await withPay({ grant: "payments" });
  await app.turns.follow((await app.slash(`/approvals always ${(await app.ask()).id}`)).follow);
  expect(await app.ask("Bob")).toBeUndefined();
  expect((await app.guest().use("pay", { to: "Eve" })).status).toBe("waiting");
  await app.slash("/approvals revoke payments");
  await app.ask("Cy");
  expect(app.paid).toEqual(["Ann", "Bob"]);

  const plain = await withPay();
  await plain.turns.follow((await plain.slash(`/approvals always ${(await plain.ask()).id}`)).follow);
  expect((await plain.ask("Bob")).always).toBe(false);
});

test("only approving opens a tainted session's way to the internet, and only that session's", async () => {
  const app = await withPay({ opensNetwork: true });
  const sessions = [app.session, app.as(app.user, "other").session];
  for (const { id } of sessions) app.store.sessions.taint(id);
  const online = () => sessions.map(({ id }) => app.trust(id).online);
  app.cards.answer(app.user, { id: (await app.ask()).id, decision: "deny" }, ORIGIN);
  await app.runner.idle();
  expect(online()).toEqual([false, false]);
  app.cards.answer(app.user, { id: (await app.ask()).id, decision: "approve" }, ORIGIN);
  expect(online()).toEqual([true, false]);
});

test("a card spells out what would be invisible, and leaves ordinary writing alone", async () => {
  const app = await withPay();
  expect((await app.ask("A\u202en\u200bn\x1b[8m\u{e0041}\r\u2028😀\ufe01\u200d\u200d")).summary).toBe(
    String.raw`Pay A\u{202e}n\u{200b}n\u{1b}[8m\u{e0041}\u{d}\u{2028}${"😀"}\u{fe01}\u{200d}\u{200d}`,
  );
  const ordinary = "👩‍👩‍👧 ❤️‍🔥 می‌خواهم\n\tnext line";
  expect((await app.ask(ordinary)).summary).toBe(`Pay ${ordinary}`);
});

test("a card holds at most twenty calls, and a session has at most ten cards", async () => {
  const app = await withPay();
  app.model.script({ calls: Array.from({ length: 22 }, (_, to) => ({ name: "pay", args: { to: `${to}` } })) });
  expect((await app.say("pay everyone")).outputs).toMatchObject([
    { summary: expect.stringMatching(/20 of 20: Pay 19$/) },
  ]);
  for (const to of "ABCDEFGHI") await app.ask(to);
  expect(await app.ask("Zoe")).toBeUndefined();
  expect(app.model.last.last.content).toContain("10 cards already wait");
});

test("a typed answer must be the whole message", () => {
  const word = fc.stringMatching(/^[a-z>"]{1,8}$/);
  return fc.assert(
    fc.property(
      fc.nat(),
      fc.stringMatching(/^[A-Z2-9]{8}$/),
      word,
      fc.constantFrom(" ", "\n"),
      (id, code, other, gap) => {
        const phrase = `confirm #${id} ${code}`;
        expect(typedAnswer(gap + phrase + gap)).toEqual({ id, code, decision: "approve" });
        expect([typedAnswer(other + gap + phrase), typedAnswer(phrase + gap + other)]).toEqual([undefined, undefined]);
      },
    ),
    { seed: 5 },
  );
});
