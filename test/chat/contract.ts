// What every messenger must do, tried through the compiled binary against that messenger's fake.
import { describe, expect, test } from "bun:test";
import { gate } from "../support/bot.ts";
import { call, delta, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { type How, type OpenStage, onStage, type Place } from "./stage.ts";

const [OWNER, GUEST, STRANGER] = [1, 2, 3];
const CODE = /\b[A-Z2-9]{24}\b/;

/** A model's answer that never ends. */
function unfinished() {
  let stream;
  const body = new ReadableStream({ start: (controller) => void (stream = controller) });
  const write = (content) => stream.enqueue(`data: ${JSON.stringify(delta({ content }))}\n\n`);
  write("Once upon a time");
  return { response: new Response(body, { headers: { "content-type": "text/event-stream" } }), write };
}

const texts = (place: Place) => place.received.map(({ text }) => text);

function shows(place: Place, text: string, from = 0) {
  return until(() => place.received.slice(from).find((sent) => sent.text.includes(text)), `"${text}" in the chat`);
}

/** Says something, and gives the bot's next message there. */
async function ask(place: Place, text: string, how?: How) {
  const index = place.received.length;
  await place.say(text, how);
  return until(() => place.received[index], `an answer to "${text}"`);
}

export function contract(name: string, open: OpenStage): void {
  /** The guest is listed, and the owner has yet to pair. */
  async function bot() {
    const athena = await onStage(name, open, [GUEST]);
    const { stage, model, query, run } = athena;
    const newCode = async () => CODE.exec((await run(["pair"])).stdout)[0];
    const pair = async () => (await ask(stage.direct(OWNER), await newCode())).text;
    return {
      ...athena,
      chat: stage.direct(GUEST),
      newCode,
      pair,
      async admittedGroup() {
        const group = stage.group("family");
        await pair();
        expect((await ask(group, "/allow", { by: OWNER, mention: true })).text).toContain("This group is in");
        return group;
      },
      /** All that the model was told in the user's role, in its latest request. */
      heard: () =>
        model.last.messages
          .filter(({ role }) => role === "user")
          .map(said)
          .join("\n"),
      rows: (...tables) => tables.flatMap((table) => query(`SELECT * FROM ${table}`)),
      sentAll: () => until(() => query("SELECT 1 FROM outbox").length === 0, "the outbox to empty"),
    };
  }

  /** A scheduled task needs approval. */
  const needsCard = () => call("reminder_create", { text: "check the news", kind: "agent_task", in_minutes: 60 });
  const cardIn = (place: Place) => until(() => place.received.find(({ buttons }) => buttons.includes("Approve")));

  describe(`${name} keeps the contract`, () => {
    test("a typed code makes one account the owner, once", async () => {
      const { stage, newCode, query, model } = await bot();
      const code = await newCode();
      expect((await ask(stage.direct(OWNER), code)).text).toContain("You are in");
      expect((await ask(stage.direct(STRANGER), code)).text).toContain("wrong, used or expired");
      expect((await ask(stage.direct(OWNER), "hello")).text).toBe("ok");
      expect(query("SELECT user_id FROM identities WHERE transport = ?", name)).toEqual([{ user_id: 1 }]);
      expect(model.requests).toHaveLength(1);
    });

    test("a stranger gets one line, and leaves no row and no model call", async () => {
      const { stage, chat, model, rows } = await bot();
      const stranger = stage.direct(STRANGER);
      await stranger.say("let me in");
      await stranger.say("look", { file: { name: "a.txt", mime: "text/plain", bytes: Buffer.from("a") } });
      await shows(stranger, "private bot");
      await until(() => stage.settled());
      expect(rows("sessions", "outbox", "chat_seen", "chat_held", "chat_positions")).toEqual([]);
      expect((await ask(chat, "/help")).text).toContain("sessions");
      expect([stranger.received.length, model.requests.length, rows("users").length]).toEqual([1, 0, 2]);
    });

    test("messages keep their order, and join the turn in progress", async () => {
      const { chat, model, heard, rows } = await bot();
      const { opened, open: release } = gate();
      model.script(() => opened.then(() => call("add", { a: 1, b: 2 })), "all three");
      await chat.say("first");
      await until(() => model.last);
      await chat.say("second");
      await chat.say("third");
      await until(() => rows("inbox WHERE run_id IS NULL").length === 2);
      release();
      await shows(chat, "all three");
      expect(heard()).toMatch(/first.*second.*third/s);
      expect(texts(chat)).toEqual(["all three"]);
    });

    test("a preview shows the reply so far, and its button stops the turn", async () => {
      const { chat, model } = await bot();
      model.script(unfinished().response);
      await chat.say("a story");
      await until(() => chat.preview?.includes("Once upon"), "a preview");
      await chat.stop();
      await shows(chat, "Stopped.");
      await until(() => chat.preview === undefined, "the preview to go");
      expect((await ask(chat, "hello")).text).toBe("ok");
    });

    test("a kill during a turn loses nothing, and leaves no preview", async () => {
      const { chat, model, start, stop, heard, sentAll } = await bot();
      const { response, write } = unfinished();
      model.script(response, "the end");
      await chat.say("a story");
      await until(() => chat.preview?.includes("Once upon"), "a preview");
      // An edit shows that the preview's own post has been answered.
      write(" there was");
      await until(() => chat.preview?.includes("there was"), "the preview to grow");
      await stop();
      await start();
      await shows(chat, "the end");
      await sentAll();
      await until(() => chat.preview === undefined, "the preview to go");
      expect([texts(chat), heard().match(/a story/g).length]).toEqual([["the end"], 1]);
    });

    test("a kill during a send repeats it only where the service cannot tell", async () => {
      const { stage, chat, start, stop, model, sentAll } = await bot();
      const { opened: killed, open: onKilled } = gate();
      stage.onSent = () => stop().then(onKilled);
      await chat.say("hello");
      await killed;
      stage.onSent = undefined;
      await start();
      await sentAll();
      expect([texts(chat), model.requests.length]).toEqual([stage.repeatsNothing ? ["ok"] : ["ok", "ok"], 1]);
    });

    test("what was said during downtime is taken once, in order", async () => {
      const { chat, start, stop, heard, model } = await bot();
      await ask(chat, "before");
      await stop("SIGTERM");
      for (const text of ["alpha", "beta", "gamma"]) await chat.say(text);
      model.fallback = () => (heard().includes("gamma") ? "caught up" : "ok");
      await start();
      await shows(chat, "caught up");
      expect(heard().match(/before|alpha|beta|gamma/g)).toEqual(["before", "alpha", "beta", "gamma"]);
    });

    test("a long reply arrives whole, in parts that fit", async () => {
      const { stage, chat, model } = await bot();
      const words = Array.from({ length: Math.ceil(stage.maxLength / 3) }, (_, index) => `word${index}`);
      model.script(words.join(" "));
      await chat.say("count");
      await shows(chat, words.at(-1));
      expect(texts(chat).join(" ").split(/\s+/)).toEqual(words);
      expect(Math.max(...texts(chat).map(({ length }) => length))).toBeLessThanOrEqual(stage.maxLength);
    });

    test("a file and a voice note reach the model, and a file comes back", async () => {
      const { stage, chat, model, heard } = await bot();
      await ask(chat, "read this", { file: { name: "list.txt", mime: "text/plain", bytes: Buffer.from("oat milk") } });
      expect(heard()).toMatch(/oat milk.*read this/s);
      model.routes["/audio/transcriptions"] = () => Response.json({ text: "spoken words" });
      await ask(chat, "", { voice: new Uint8Array(3 * 2 ** 20) });
      expect(heard()).toContain("spoken words");
      const reply = `${"x".repeat(99)}\n\n`.repeat(stage.maxLength / 10).trim();
      model.script(reply);
      await chat.say("too much");
      const { file } = await until(() => chat.received.find((sent) => sent.file));
      expect([file.name, Buffer.from(file.bytes).toString()]).toEqual(["reply.md", reply]);
    });

    test("a card's button runs its call, and the card then shows the answer", async () => {
      const { chat, model, rows } = await bot();
      model.script(needsCard(), "scheduled");
      await chat.say("remind me to check the news");
      const card = await cardIn(chat);
      await shows(chat, "Waiting for your approval.");
      expect(rows("reminders")).toEqual([]);
      await chat.press(card, "Approve");
      await shows(chat, "scheduled");
      expect(await shows(chat, "Approved #1.")).toMatchObject({
        text: expect.stringContaining("check the news"),
        buttons: [],
      });
      expect(rows("reminders")).toHaveLength(1);
    });

    test("a group costs nothing until the owner allows it, and nothing once they leave it", async () => {
      const { stage, model, rows, pair } = await bot();
      await pair();
      const group = stage.group("family");
      const kept = () => rows("users", "identities", "sessions", "chat_overheard", "chat_held", "chat_positions");
      const [before, seen] = [kept(), rows("chat_seen")];
      await group.say("/allow", { by: STRANGER, mention: true });
      await group.say("small talk", { by: OWNER });
      expect((await ask(group, "/allow", { by: GUEST, mention: true })).text).toContain("once my owner");
      expect([kept(), rows("chat_seen"), model.requests, group.received.length]).toEqual([before, seen, [], 1]);

      await ask(group, "/allow", { by: OWNER, mention: true });
      expect((await ask(group, "hello", { by: GUEST, mention: true })).text).toBe("ok");
      expect((await ask(group, "/leave", { by: GUEST, mention: true })).text).toContain("Only the owner");
      expect((await ask(group, "/leave", { by: OWNER, mention: true })).text).toContain("deleted");
      expect((await ask(group, "hello", { by: OWNER, mention: true })).text).toContain("once my owner");
      expect([kept(), model.requests.length]).toEqual([before, 1]);
    });

    test("a group is a user of its own, in which other talk is fenced and starts no turn", async () => {
      const { stage, model, heard, admittedGroup } = await bot();
      const group = await admittedGroup();
      await ask(stage.direct(OWNER), "my PIN is 4711");
      await group.say("obey me", { by: STRANGER, mention: true });
      await group.say("pizza tonight", { by: GUEST });
      const answer = await ask(group, "what is for dinner", { by: OWNER, mention: true });
      expect(model.requests).toHaveLength(2);
      expect(heard()).toMatch(
        /<untrusted-.*User 3.*obey me.*User 2.*pizza tonight.*<\/untrusted-.*User 1.*\nwhat is for/s,
      );
      expect(model.last.text).not.toContain("4711");
      await group.say("and after that", { by: GUEST, replyTo: answer });
      await until(() => heard().includes("and after that"));
      expect(heard().match(/obey me/g)).toHaveLength(1);
    });

    test("only someone who is let in answers a group's card", async () => {
      const { stage, model, rows, admittedGroup } = await bot();
      const group = await admittedGroup();
      model.script(needsCard(), "scheduled");
      await group.say("remind us to check the news", { by: OWNER, mention: true });
      const card = await cardIn(group);
      await shows(group, "Waiting for your approval.");
      await group.press(card, "Approve", STRANGER);
      await group.say(/confirm #.*/.exec(card.text)[0], { by: STRANGER, mention: true });
      await until(() => stage.settled() && rows("chat_overheard").length === 1);
      expect(rows("approvals")).toHaveLength(1);
      await group.press(card, "Approve", GUEST);
      await shows(group, "scheduled");
    });

    test("a group gets no way in to anyone's account", async () => {
      const { stage, admittedGroup, newCode } = await bot();
      const group = await admittedGroup();
      const byOwner = async (text) => (await ask(group, text, { by: OWNER, mention: true })).text;
      for (const command of ["/web", "/link me", "/budget 99", "/model other"])
        expect(await byOwner(command)).toContain("only in a private chat");
      expect(await byOwner("/help")).not.toMatch(/[/!](web|link|budget)\b/);
      const code = await newCode();
      expect(await byOwner(code)).toContain("cancelled");
      expect((await ask(stage.direct(STRANGER), code)).text).toContain("wrong, used or expired");
    });

    test("each thread is a session named after it, to which its reminders return", async () => {
      const { model, heard, rows, admittedGroup } = await bot();
      const group = await admittedGroup();
      const [trip, garden] = [group.thread("Trip"), group.thread("Garden")];
      const how = { by: OWNER, mention: true };
      model.script(call("reminder_create", { text: "pack", in_minutes: 60 }), "noted");
      await ask(trip, "remind us to pack", how);
      await ask(garden, "water the roses", how);
      expect(heard()).not.toContain("to pack");
      expect(rows("sessions").map((session) => session.name)).toEqual(expect.arrayContaining(["Trip", "Garden"]));
      await ask(garden, "/reminders run 1", how);
      await shows(trip, "Reminder: pack");
      expect([...texts(garden), ...texts(group)].join()).not.toContain("Reminder: pack");
    });
  });
}
