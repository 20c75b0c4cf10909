import { expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";
import { onDisk } from "./support.ts";

test("with only one-shot commands, search finds every message and delete erases it", async () => {
  const { run, home } = installation();
  await run(["trip", "The ferry\tto \u001b[31mQuimper leaves at 9"]);
  await run(["pets", "我的猫叫小白"]);
  await run(["--user", "http:ana", "default", "My ferry is late"]);
  expect((await run(["search", "which", "ferry?"])).stdout).toMatch(
    /^[\d-]+ [\d:]+\ttrip\tuser\tThe ferry to \[31mQuimper leaves at 9\n$/,
  );
  expect(JSON.parse((await run(["search", "猫", "--json"])).stdout).results).toMatchObject([
    { text: "我的猫叫小白", seq: 0 },
  ]);
  expect(await run(["search", "ferry", "--to", "2020-01-01"])).toEqual({
    code: 0,
    stdout: "",
    stderr: "Nothing found.\n",
  });
  expect((await run(["search", "ferry", "--from", "1/2/27"])).stderr).toContain("YYYY-MM-DD");
  await run(["sessions", "delete", "trip"]);
  expect(onDisk(home)).not.toMatch(/quimper/i);
});

test("the API searches, lists facts and deletes them", async () => {
  const { serve, model } = installation();
  const { api } = await serve();
  const id = await api.newSession("home");
  model.script(call("memory_save", { text: "Allergic to peanuts" }));
  await api.say(id, "Peanuts give me hives");
  expect((await api.get(`/search?q=${encodeURIComponent('"peanut* (')}`)).body.results).toMatchObject([
    { session_id: id, seq: 0, role: "user", text: "Peanuts give me hives", created_at: expect.any(Number) },
  ]);
  expect((await api.get("/search?q=a&limit=0")).status).toBe(400);
  expect((await api.get("/search?q=peanuts", { authorization: "" })).status).toBe(401);
  expect((await api.get("/memory")).body.facts).toMatchObject([{ id: 1, source: "home" }]);
  expect((await api.request("DELETE", "/memory/1")).status).toBe(204);
  expect((await api.request("DELETE", "/memory/1")).status).toBe(404);
});

test("export writes one user's data, privately, and overwrites nothing", async () => {
  const { run, model, home } = installation();
  model.script(call("memory_save", { text: "Allergic to peanuts" }), "Saved. <script>alert(1)</script>");
  await run(["../Notes", "I am allergic to peanuts"]);
  await run(["notes", "Second ``` chat"]);
  await run(["--user", "http:ana", "default", "A secret of Ana"]);
  const folder = join(home, "out");
  expect((await run(["export", "out"])).stdout).toBe(`${folder}\n`);
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const { features, sessions } = JSON.parse(read("athena.json"));
  expect(features.memory.facts).toMatchObject([{ text: "Allergic to peanuts", source: "../Notes" }]);
  expect(features).toContainKey("calories");
  expect(sessions.map(({ name, messages, runs }) => [name, messages.length, runs.length])).toEqual([
    ["../Notes", 4, 1],
    ["notes", 2, 1],
  ]);
  expect(read("athena.json")).not.toContain("Ana");
  expect(readdirSync(join(folder, "sessions")).sort()).toEqual(["Notes.md", "notes-2.md"]);
  expect(read("sessions/Notes.md")).toContain("> I am allergic to peanuts");
  expect(Bun.markdown.html(read("sessions/Notes.md"))).not.toContain("<script>");
  expect(read("memory.md")).toContain("text: Allergic to peanuts");
  expect(statSync(join(folder, "athena.json")).mode & 0o077).toBe(0);
  expect(await run(["export", "out"])).toMatchObject({ code: 1, stderr: expect.stringContaining("is not empty") });
  expect((await run(["export", "out/athena.json"])).stderr).toContain("is a file; name a new folder");
});

test("an exported message keeps its lines, whatever ends them", async () => {
  const { run, home } = installation();
  await run(["notes", "one\r\ntwo\rthree\nfour"]);
  await run(["export", "out"]);
  expect(readFileSync(join(home, "out/sessions/notes.md"), "utf8")).toContain("> one\n> two\n> three\n> four\n");
});
