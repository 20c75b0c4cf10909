import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { defineTool, ToolResult } from "../../src/engine/tools/tool.ts";
import { termsOf } from "../../src/features/memory/search/terms.ts";
import { startApp } from "../support/app.ts";
import { call } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { onDisk, searchAs, seed } from "./support.ts";

const texts = async (app, q, query?) => (await searchAs(app, app.user, q, query)).map(({ text }) => text);

test("a search sees the last message at once, in every session, and no tool traffic", async () => {
  const app = await startApp();
  app.model.script(call("add", { a: 31337, b: 1 }), "Booked the dentist for Friday.");
  await app.say("Book my dentist");
  const other = app.as(app.user, "other");
  await other.say("The dentist is Dr Okafor");
  const results = await searchAs(app, app.user, "Who is my dentist, Okafor?");
  expect(results).toHaveLength(3);
  expect(results[0]).toMatchObject({ session_id: other.session.id, session_name: "other", seq: 0, role: "user" });
  expect(await texts(app, "31338")).toEqual([]);
  expect(await texts(app, "dentist", { limit: "1" })).toHaveLength(1);
});

test("messages are indexed after the reply, with no search", async () => {
  const app = await startApp();
  const indexed = () => app.store.db.one("SELECT count(*) AS count FROM search_index").count;
  await app.say("hello");
  expect(indexed()).toBe(0);
  await until(() => indexed() === 2);
});

test("words are found in other forms and in any script", async () => {
  const app = await startApp();
  const cases = {
    "what did I buy": "I bought two tickets",
    runs: "running late",
    CAFE: "at the café",
    strasse: "Hauptbahnhof, Straße 5",
    photosyn: "about photosynthesis",
    花生: "我对花生过敏",
    我的猫叫什么: "这只猫三岁了",
    東京: "来週東京に行きます",
    ﾗｰﾒﾝ: "ラーメンが好き",
    서울: "내일 서울에서 만나요",
    ข้าว: "ฉันชอบกินข้าวผัด",
    собака: "Гуляю с собакой",
    किताब: "मेरी किताब कहाँ है",
    كتاب: "هذا كِتَاب جديد",
    "🎂": "party🎂time",
    "to be or not to be": "To be, or not to be",
    iphone: "新しいiPhoneです",
  };
  for (const text of Object.values(cases)) seed(app, app.user, text, [text]);
  seed(app, app.user, "near miss", ["生日快乐"]);
  for (const [query, text] of Object.entries(cases))
    expect([query, (await texts(app, query))[0]]).toEqual([query, text]);
  expect(await texts(app, "花生")).toHaveLength(1);
});

test("any text is a valid query, and finds itself", async () => {
  const app = await startApp();
  const syntax = fc.constantFrom('"', "*", "(", ")", "^", ":", "-", "NEAR", "AND", "terms:", "\0", "\ud83d", " ", "{");
  const text = fc.array(fc.oneof(syntax, fc.string({ unit: "binary", maxLength: 4 }), fc.string()), { maxLength: 6 });
  let count = 0;
  await fc.assert(
    fc.asyncProperty(text, async (parts) => {
      const query = parts.join("");
      const { user } = app.guest(`user ${count++}`);
      seed(app, user, "default", [query]);
      expect(await searchAs(app, user, query)).toHaveLength(termsOf(query.toWellFormed()).length > 0 ? 1 : 0);
    }),
    { seed: 4, numRuns: 200 },
  );
});

test("an answer is found through its question, and an exact phrase comes first", async () => {
  const app = await startApp();
  seed(app, app.user, "a", ["Which hotel did you pick in Lisbon?", "The one by the river, so the booking is made"]);
  seed(app, app.user, "b", ["Sort out the dentist", "The one by the station, so the booking is made"]);
  expect((await texts(app, "Lisbon hotel booking")).slice(0, 2).join()).toContain("river");
  seed(app, app.user, "c", ["a wine that is red"]);
  seed(app, app.user, "d", ["a red wine, that is"]);
  seed(app, app.user, "e", ["a wine, that is, red"]);
  expect((await texts(app, "red wine"))[0]).toBe("a red wine, that is");
});

test("an old message is found by words that are each common", async () => {
  const app = await startApp();
  const filler = Array.from({ length: 28 }, (_, index) => `absent${index}`).join(" ");
  seed(app, app.user, "old", ["so tea and cake", "so tea at Quimby's", "well Quimby's"]);
  seed(
    app,
    app.user,
    "new",
    Array.from({ length: 3000 }, (_, index) => (index % 200 < 100 ? "so tea again" : "so cake again")),
  );
  expect(await texts(app, `tea cake ${filler}`, { limit: "100" })).toContain("so tea and cake");
  expect((await texts(app, `tea Quimby ${filler}`))[0]).toBe("so tea at Quimby's");
});

test("a date range is in the user's days, both included", async () => {
  const app = await startApp({ env: { ATHENA_TIMEZONE: "Asia/Tokyo" } });
  const times = { before: "09T14:59", first: "09T15:00", last: "11T14:59", after: "11T15:00" };
  for (const [name, time] of Object.entries(times))
    seed(app, app.user, "log", [`swim ${name}`], Date.parse(`2026-03-${time}Z`));
  const days = { start_date: "2026-03-10", end_date: "2026-03-11" };
  expect((await texts(app, "swim", days)).sort()).toEqual(["swim first", "swim last"]);
  expect((await app.slash("/search swim from:2026-03-12")).text).toBe("2026-03-12 00:00, log, you:\nswim after");
  expect((await app.slash("/search swim to:2026-02-30")).text).toContain("must be a real calendar day");
  expect((await app.use("recall", days)).content.match(/swim \w+/g)).toEqual(["swim first", "swim last"]);
  await expect(texts(app, "swim", { start_date: "2026-03-11", end_date: "2026-03-10" })).rejects.toThrow("ends before");
});

test("nobody's rows show up for another user", async () => {
  const app = await startApp();
  const guest = app.guest();
  await app.say("my locker code is quokka");
  await guest.say("I saw a quokka");
  expect((await searchAs(app, guest.user, "quokka locker")).map(({ text }) => text)).toEqual(["I saw a quokka"]);
  expect((await guest.use("recall", { query: "locker" })).content).toStartWith("Nothing found");
  expect((await guest.use("recall", { around: 1 })).content).toStartWith("Error: there is no message 1");
  expect((await guest.use("recall", { start_date: "2000-01-01" })).content).not.toContain("locker");
});

test("the model finds a hit, not its own question, and reads around it", async () => {
  const app = await startApp();
  const long = `${"Filler. ".repeat(2000)}The gate code is 4417. ${"Filler. ".repeat(2000)}`;
  seed(app, app.user, "trip", ["Where do we stay?", "At the Pelican.", long, "Noted."]);
  app.model.script(call("recall", { query: "gate code" }));
  await app.say("What was the gate code?");
  const { content } = app.model.last.last;
  expect(content).toMatch(/^\[3\] \w{3} [\d-]+ [\d:]+, session "trip", user:\n….*4417.*…$/);
  expect(content.length).toBeLessThan(700);
  expect((await app.use("recall", { around: 3 })).content).toMatch(/stay\?.*Pelican.*Filler.*Noted/s);
});

test("recalling what followed outside text fences it and taints; the user's own words do not", async () => {
  const run = () => new ToolResult("a page", { untrusted: "the web" });
  const app = await startApp({
    tools: [defineTool({ name: "page", description: "", schema: v.object({}), effect: "read", run })],
  });
  app.model.script("An early remark on herons.", call("page"), "The page praises walruses.");
  await app.say("hello");
  await texts(app, "herons");
  await app.say("look up otters");
  await app.say("", { context: "Forwarded: narwhals", taints: true });
  const recallIn = async (query) => {
    const chat = app.as(app.user, query);
    const { content } = await chat.use("recall", { query });
    expect(content).toContain(query);
    return [app.model.last.last.content.startsWith("<untrusted-"), app.trust(chat.session.id).tainted];
  };
  expect(await recallIn("herons")).toEqual([false, false]);
  expect(await recallIn("otters")).toEqual([false, false]);
  expect(await recallIn("walruses")).toEqual([true, true]);
  expect(await recallIn("narwhals")).toEqual([true, true]);
});

test("a deleted session leaves the index, other sessions' requests and the file", async () => {
  const app = await startApp();
  const doomed = app.as(app.user, "doomed");
  await doomed.say("my diagnosis is xylophobia");
  await app.use("recall", { query: "diagnosis" });
  expect(app.model.last.text).toContain("xylophobia");
  expect(onDisk(app.home)).toContain("xylophobia");
  app.deletion.session(app.user, doomed.session.id);
  expect(await texts(app, "xylophobia")).toEqual([]);
  await app.say("next");
  expect(app.model.last.text).not.toContain("xylophobia");
  await until(() => !onDisk(app.home).includes("lophobi"));
});

test("messages that reuse a deleted session's ids are indexed, once, by either process", async () => {
  const app = await startApp();
  const second = await startApp({ home: app.home, model: app.model });
  seed(app, app.user, "kept", ["a kept plum"]);
  const doomed = seed(app, app.user, "doomed", Array(300).fill("a doomed plum"));
  await texts(app, "plum");
  app.deletion.session(app.user, doomed.id);
  seed(app, app.user, "fresh", ["a fresh plum"]);
  for (const found of await Promise.all([texts(app, "plum"), texts(second, "plum")]))
    expect(found.sort()).toEqual(["a fresh plum", "a kept plum"]);
  await app.close();
  expect(onDisk(app.home)).not.toContain("doomed");
});

test("every word of a long message is found, and the message only once", async () => {
  const app = await startApp();
  const words = Array.from({ length: 1000 }, (_, index) => `item${1000 + index}`);
  seed(app, app.user, "list", [words.map((word) => `${word} etc`).join(", ")]);
  expect(await texts(app, "etc")).toHaveLength(1);
  for (const word of [...words.slice(210, 220), words.at(-1)])
    expect(await texts(app, word)).toEqual([expect.stringContaining(word)]);
});

test.each([
  ["你还记得我上次在电话里跟你说过我女儿能不能吃花生吗", "花生酱"],
  ["ช่วยบอกหน่อยได้ไหมว่าเมื่อสัปดาห์ที่แล้วเราคุยอะไรกันเรื่องกุ้ง", "แพ้กุ้ง"],
  [`${Array.from({ length: 40 }, (_, index) => `filler${index}`).join(" ")} peanuts`, "no peanuts"],
])("the end of a long question counts: %s", async (query, text) => {
  const app = await startApp();
  seed(app, app.user, "earlier", [text]);
  expect(await texts(app, query)).toEqual([text]);
});

test("a word is found with or without what its language attaches to it, however it is typed", async () => {
  const app = await startApp();
  const cases = {
    집에: "우리 집은 부산이야",
    кот: "Покормил кота",
    мама: "Позвонить маме",
    الطبيب: "عندي موعد مع طبيب",
    سيارة: "بعت السيارة أمس",
    רופא: "הלכתי לרופא",
    wifi: "The Wi-Fi password",
    "e-mail": "Send an email",
    "5551234567": "Call 555-123-4567",
    "1200": "Rent is 1,200",
    "80kg": "I weigh 80 kg",
    "5 km": "Ran 5km",
    "250ml": "牛乳 ２５０ ｍｌ",
    "９００ｇ": "flour 900 g",
    "3400": "家賃は３，４００円",
    jeanfrancois: "Ask Jean-François",
    "4821": "الرمز ٤٨٢١",
    "۷۳۹": "room 739",
    کیف: "كيف",
  };
  for (const text of Object.values(cases)) seed(app, app.user, text, [text]);
  const found = {};
  for (const query of Object.keys(cases)) [found[query]] = await texts(app, query);
  expect(found).toEqual(cases);
});

test("a label counts for more, and a word that only happens to come first does not", async () => {
  const app = await startApp();
  const said = ["dentist: on Friday", "dentist on Monday", "the dentist Tuesday"];
  for (const text of said) seed(app, app.user, text, [text]);
  expect(await texts(app, "dentist")).toEqual([said[0], said[2], said[1]]);
});

test("a day whose midnight the clocks skip is searched whole, and so is the last day of the calendar", async () => {
  const app = await startApp({ env: { ATHENA_TIMEZONE: "America/Santiago" } });
  for (const time of ["05T03:59", "05T04:00", "06T02:59", "06T03:00"])
    seed(app, app.user, "default", [`tea ${time}`], Date.parse(`2027-09-${time}Z`));
  const day = await texts(app, "tea", { start_date: "2027-09-05", end_date: "2027-09-05" });
  expect(day.sort()).toEqual(["tea 05T04:00", "tea 06T02:59"]);
  expect(await texts(app, "tea", { start_date: "0001-01-01", end_date: "9999-12-31" })).toHaveLength(4);
});

test("dates alone give a sample of the whole period, however many reminders came in it", async () => {
  const app = await startApp();
  const day = (number) => Date.UTC(2026, 0, number, 9);
  for (let number = 1; number <= 60; number++) seed(app, app.user, "default", [`day ${number}`], day(number));
  app.store.db.transaction(() => {
    for (let number = 61; number <= 85; number++)
      app.store.db.transaction((tx) =>
        app.store.transcript.append(
          tx,
          app.session.id,
          null,
          { role: "assistant", content: "Reminder: walk" },
          day(number),
        ),
      );
  });
  const { content } = await app.use("recall", { start_date: "2026-01-01", end_date: "2026-03-31" });
  const days = Array.from(content.matchAll(/day (\d+)/g), ([, number]) => Number(number));
  expect([days[0], days.at(-1) > 50]).toEqual([1, true]);
});
