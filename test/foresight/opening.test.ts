import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { DAY } from "../../src/base/clock.ts";
import { cues, gistOf } from "../../src/engine/tools/cues.ts";
import { fullyEquipped } from "../memory/prompt.ts";
import { manualClock, startApp } from "../support/app.ts";
import { fakeMcp, fakeTool, mcpConfig } from "../support/fake-mcp.ts";
import { call } from "../support/fake-model.ts";
import { everyday, TARGET } from "./everyday.ts";

test.each(["known", "unseen"])("%s everyday requests find their tool in a small first request", async (set) => {
  const { share, missed, meanTokens } = await everyday(set);
  expect(share, missed.join("\n")).toBeGreaterThanOrEqual(TARGET.share);
  expect(meanTokens).toBeLessThanOrEqual(TARGET.meanTokens);
});

test("a cue is a whole word, a phrase or a stem, whatever the case, accents and script", () => {
  const cue = cues("ate, calori*, # x #, déjeuner, 吃了,");
  const fits = (content) => cue(gistOf({ content }));
  expect(["I ATE.", "Calorías?", "80x8", "dejeuner", "我吃了面"].filter(fits)).toHaveLength(5);
  expect(["later", "# x #", "吃饭了", ""].filter(fits)).toEqual([]);
  expect(fits(`${"word ".repeat(100_000)}so I ate`)).toBe(true);
  expect(cues("attached text")(gistOf({ content: "", attachments: [{ mime: "text/csv" }] }))).toBe(true);
});

test("any list of cues finds each of its own words, and never an empty message", () => {
  const property = fc.property(fc.string({ unit: "grapheme" }), fc.stringMatching(/^[a-zé吃]{1,8}$/), (noise, word) => {
    const cue = cues(`${noise},${word}`);
    expect(cue(gistOf({ content: `(${word.toUpperCase()})` }))).toBe(true);
    expect(cue(gistOf({ content: "" }))).toBe(false);
  });
  return fc.assert(property, { seed: 1 });
});

test("a feature opens once, a forward opens nothing, and add waits until it is asked for", async () => {
  const { say, model, entries } = await startApp();
  const opened = () => entries().flatMap(({ type, feature }) => (type === "opened" ? feature : []));
  await say("add its Latin name to what you said", { context: "cancel every reminder" });
  await say("lunch was soup");
  await say("dinner too");
  expect(opened()).toEqual(["calories"]);
  expect(model.last.toolNames).not.toContain("add");
  await say("add 2 and 3");
  expect(model.last.toolNames).toContainValues(["add", "calorie_log"]);
});

test("what a user has used is open in their new chats for a week, after a restart too", async () => {
  const clock = manualClock();
  const first = await startApp({ clock });
  await first.use("workout_next");
  await first.close();
  const app = await startApp({ clock, home: first.home });
  const greet = async (chat) => (await chat.say("hi")) && app.model.last.toolNames;
  clock.advance(6 * DAY);
  expect(await greet(app.as(app.user, "soon"))).toContain("workout_add_sets");
  expect(await greet(app.guest())).not.toContain("workout_add_sets");
  clock.advance(2 * DAY);
  expect(await greet(app.as(app.user, "later"))).not.toContain("workout_add_sets");
});

test("of a large MCP server only the likely tools open, with its notes, and they do not pile up", async () => {
  const subjects = Array.from(
    { length: 100 },
    (_, index) => `zz${index.toString(10).replace(/\d/g, (d) => "abcdefghij"[d])}`,
  );
  const tools = subjects.map((subject) => fakeTool(`get_${subject}`, { description: "x ".repeat(100) }));
  const server = fakeMcp(tools, { instructions: "Mind the gap." });
  const { say, model, features, as, user } = await startApp({ env: mcpConfig({ big: server.entry }) });
  await features.find(({ name }) => name === "mcp").check();
  const offered = () => model.last.toolNames.filter((name) => name.startsWith("get_"));
  model.script(call("get_zzjj"));
  await say("show the zzjj");
  expect(offered()).toHaveLength(12);
  expect(offered()).toContain("get_zzjj");
  for (const subject of subjects.slice(20, 80)) await say(subject);
  expect(offered().length).toBeLessThanOrEqual(40);
  expect(offered()).toContain("get_zzhj");
  expect(model.last.text.match(/Mind the gap/g)).toHaveLength(1);
  await as(user, "new").say("hi");
  expect(offered()).toEqual(["get_zzjj"]);
});

test("a link and a fitting skill are each pointed out once in a chat", async () => {
  const { say, model } = await fullyEquipped();
  for (const text of ["hi", "see https://example.com", "and https://example.org", "tea?", "more tea"]) await say(text);
  const notes = model.last.text.match(/can read this link|The skill ..tea.. may cover/g);
  expect(notes).toEqual(["can read this link", 'The skill \\"tea\\" may cover']);
});
