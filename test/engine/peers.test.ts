import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { startApp } from "../support/app.ts";
import { BINARY, installation } from "../support/binary.ts";
import { startBot } from "../support/bot.ts";
import { never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

test("a process that stays silent loses its runs, and works again once it wakes", async () => {
  const athena = installation();
  const suspended = await athena.serve();
  const id = await suspended.api.newSession();
  const late = Promise.withResolvers();
  athena.model.script(() => late.promise, "taken over");
  const turn = suspended.api.say(id, "one");
  await until(() => athena.model.last);
  suspended.child.kill("SIGSTOP");
  const other = await startApp({ home: athena.home, model: athena.model, pingMs: 20 });
  await until(() => other.store.runs.turns(id, 1)[0].status === "ok");
  await other.close();
  expect((await athena.run(["restore", "any.db", "--yes"])).stderr).toContain("Athena is running");

  late.resolve("too late");
  suspended.child.kill("SIGCONT");
  expect((await turn).body.reply).toBe("taken over");
  await suspended.api.say(id, "two");
  expect((await suspended.api.messages(id)).map(({ content }) => content)).toEqual(["one", "taken over", "two", "ok"]);
  expect(athena.query("SELECT pid, silent FROM processes")).toEqual([{ pid: suspended.child.pid, silent: 0 }]);
});

test("a process that answers keeps its runs, however long they take", async () => {
  const first = await startApp();
  first.model.script(never);
  first.send("slow");
  const second = await startApp({ home: first.home, model: first.model, pingMs: 1 });
  for (let turn = 0; turn < 30; turn++)
    await second
      .as(second.user, "other")
      .say("hi")
      .then(() => Bun.sleep(2));
  expect(second.store.runs.live(first.session.id)).toMatchObject({ owner: first.peers.id, epoch: 0 });
});

test("a command that knows the home by another path leaves the bot its work", async () => {
  const bot = startBot();
  await bot.chat.ask("one");
  bot.query("UPDATE processes SET socket = replace(socket, ?, '/as/the/service/sees/it')", bot.home);
  expect((await bot.run(["other", "hello"])).code).toBe(0);
  expect((await bot.run(["status"])).stdout).toContain("athena telegram");
  expect(await bot.chat.ask("two")).toBe("ok");
});

test("while another program holds the write lock, a write waits and nothing else does", async () => {
  const athena = installation();
  const { api } = await athena.serve();
  const id = await api.newSession();
  using other = new Database(athena.database);
  other.run("PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE");
  const turn = api.say(id, "hi");
  // Had these waited behind the write, it would have given up by now.
  for (let round = 0; round < 20; round++)
    for (const path of ["/health", "/sessions"]) expect((await api.get(path)).status).toBe(200);
  other.run("ROLLBACK");
  expect((await turn).body.reply).toBe("ok");
});

test.skipIf(!Bun.which("bwrap"))("a read-only home is named as the cause", async () => {
  const athena = installation();
  const elsewhere = installation();
  const env = { ATHENA_DB: elsewhere.database };
  await athena.run(["one", "hello"], { env });
  expect(existsSync(`${athena.home}/run`)).toBe(true);
  const mounts = ["--dev-bind", "/", "/", "--ro-bind", athena.home, athena.home];
  const { stderr } = Bun.spawnSync([Bun.which("bwrap"), ...mounts, BINARY, "serve"], { env: athena.environment(env) });
  expect(stderr.toString()).toContain("its file system is read-only");
});
