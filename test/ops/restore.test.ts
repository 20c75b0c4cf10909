import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { revocableTables } from "../../src/ops/restore/tables.ts";
import { startApp } from "../support/app.ts";
import { apiClient, installation } from "../support/binary.ts";
import { botInstallation } from "../support/bot.ts";
import { flipBit } from "../support/damage.ts";
import { never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const column = (athena, sql) => athena.query(sql).map((row) => Object.values(row)[0]);

async function restore(athena, file = "copy.db") {
  const result = await athena.run(["restore", file, "--yes"]);
  expect(result).toMatchObject({ code: 0, stderr: "" });
  return result.stdout;
}

/** An installation whose database the test has open as `app`, until it closes that. */
async function household() {
  const athena = installation();
  const app = await startApp({ home: athena.home, model: athena.model });
  return { athena, app, backUp: () => athena.run(["backup", "copy.db"]) };
}

test("a table is taken to give access unless it is named as contents", async () => {
  // A new table shows up here. If it holds what users would want back, name it in restore/tables.ts.
  expect(revocableTables((await startApp()).store.db)).toEqual([
    "chat_accounts",
    "chat_cursors",
    "chat_positions",
    "grants",
    "guest_names",
    "identities",
    "outbox",
    "secrets",
    "sign_in_uses",
    "sign_ins",
    "tokens",
  ]);
});

test("a restore revives no site, no opening and nothing that a task has lost", async () => {
  const { athena, app, backUp } = await household();
  for (const site of ["kept.test", "revoked.test"]) app.store.users.grant(app.user, `site:${site}`);
  app.store.sessions.openNetwork(app.session.id);
  await app.use("reminder_create", {
    kind: "agent_task",
    text: "Look.",
    in_minutes: 60,
    sites: ["a.test"],
    secrets: ["KEY"],
  });
  await app.turns.follow((await app.slash("/approvals approve 1")).follow);
  await backUp();
  for (const name of ["revoked.test", "internet", "reminder:1"])
    expect((await app.slash(`/approvals revoke ${name}`)).text).toBe(`Revoked ${name}.`);
  await app.close();

  await restore(athena);
  expect(column(athena, "SELECT name FROM grants")).toEqual(["site:kept.test"]);
  expect(column(athena, "SELECT max(open_until) FROM sessions")).toEqual([0]);
  expect(column(athena, "SELECT reach FROM reminders")).toEqual(['{"sites":[],"secrets":[]}']);
});

test("a restore revives nothing that was revoked, and forgets no taint and no spend", async () => {
  const { athena, app, backUp } = await household();
  const { db, tokens, users, sessions, spend } = app.store;
  const [kept, revoked] = ["kept", "revoked"].map((label) => tokens.issue(app.user, label));
  const [stays, goes] = ["stays", "goes"].map((name) => app.guest(name));
  await goes.say("my secret");
  users.grant(stays.user, "claude-code");
  db.run("INSERT INTO chat_accounts (channel, id, user_id, label) VALUES ('telegram', '7', ?, 'Ann')", stays.user.id);
  db.run(
    "INSERT INTO sign_ins (user_id, site, saved_at, sealed) VALUES (1, 'a.test', 0, x'00'), (1, 'b.test', 0, x'01')",
  );
  db.run("CREATE TABLE later_keys (name TEXT PRIMARY KEY, scope TEXT)");
  db.run("INSERT INTO later_keys VALUES ('kept', 'all'), ('revoked', 'all')");
  const raiseCard = (store, args) => {
    store.approvals.hold(app.session.id, { tool: "shell", arguments: args, consent: { summary: "pay" } });
    return store.approvals.raise(1, app.session.id).id;
  };
  raiseCard(app.store, "1");
  const charge = { userId: 1, kind: "model", model: "m", tokens: 1, costUsd: 1, chargedUsd: 1 };
  db.transaction((tx) => spend.add(tx, charge));
  await backUp();

  tokens.revoke(revoked.id);
  await app.deletion.user(goes.user);
  users.revokeGrant(stays.user, "claude-code");
  db.sqlite.run(`DELETE FROM chat_accounts; DELETE FROM sign_ins WHERE site = 'b.test';
    DELETE FROM later_keys WHERE name = 'revoked'; UPDATE later_keys SET scope = 'less';
    INSERT INTO tainted_workspaces VALUES (1)`);
  sessions.taint(app.session.id);
  const lastCard = raiseCard(app.store, "2");
  db.transaction((tx) => [1, 2, 3].map(() => spend.add(tx, charge)));
  const spent = spend.lastDay(1);
  await app.close();

  for (const _ of ["once", "again"]) {
    const said = await restore(athena);
    expect(said).toContain("stays revoked");
    expect(said).toContain(`token ${kept.id} (kept)`);
    expect(column(athena, "SELECT external_id FROM identities ORDER BY 1")).toEqual(["local", "stays"]);
    expect(column(athena, "SELECT id FROM users")).toEqual([1, stays.user.id]);
    expect(column(athena, "SELECT site FROM sign_ins")).toEqual(["a.test"]);
    expect(column(athena, "SELECT name || ' ' || scope FROM later_keys")).toEqual(["kept less"]);
    for (const table of ["grants", "chat_accounts", "approvals", "approval_calls"])
      expect(athena.query(`SELECT * FROM ${table}`)).toEqual([]);
    expect(column(athena, "SELECT user_id FROM tainted_workspaces")).toEqual([1]);
  }
  const { url } = await athena.serve();
  const status = async ({ token }) =>
    (await apiClient(url, { authorization: `Bearer ${token}` }).get("/sessions")).status;
  expect([await status(kept), await status(revoked)]).toEqual([200, 401]);
  const after = await startApp({ home: athena.home });
  expect(after.store.spend.lastDay(1)).toEqual(spent);
  expect(after.session.tainted).toBe(1);
  expect(after.entries().at(-1).content).toContain("withdrew 1 request for approval");
  expect(raiseCard(after.store, "3")).toBeGreaterThan(lastCard);
});

test("undoing a restore brings back a user who joined after the backup", async () => {
  const { athena, app, backUp } = await household();
  await backUp();
  app.store.tokens.issue(app.guest("late").user, "phone");
  await app.close();
  const replaced = /kept as (\S+)/.exec(await restore(athena))[1];
  expect(await restore(athena, replaced)).toContain("User 2: http:late, token 1 (phone)");
});

test("a database with a damaged index still says what was revoked", async () => {
  const { athena, app, backUp } = await household();
  const [, revoked] = ["kept", "revoked"].map((label) => app.store.tokens.issue(app.user, label));
  await backUp();
  app.store.tokens.revoke(revoked.id);
  await app.close();
  flipBit(athena.database, "sqlite_autoindex_tokens_1", column(athena, "SELECT hash FROM tokens")[0]);
  await restore(athena);
  expect(column(athena, "SELECT label FROM tokens")).toEqual(["kept"]);
});

test.each([
  ["an empty home", () => {}],
  ["an unreadable database", (other) => writeFileSync(other.database, "not a database ".repeat(500))],
  ["another installation's database", (other) => other.run(["sessions"])],
])("over %s, the backup's access stays and is listed, and workspaces count as tainted", async (_, prepare) => {
  const { athena, app, backUp } = await household();
  app.store.tokens.issue(app.guest("ann").user, "phone");
  await backUp();
  const other = installation();
  mkdirSync(join(other.home, "workspaces/user-2"), { recursive: true });
  await prepare(other);
  const said = await restore(other, join(athena.home, "copy.db"));
  expect(said).toContain("Check who has access");
  expect(said).toContain("User 2: http:ann, token 1 (phone)");
  expect(column(other, "SELECT user_id FROM tainted_workspaces")).toEqual([2]);
});

test("a restore closes the turn and the message that its backup caught, and says what they were", async () => {
  const { athena, app, backUp } = await household();
  athena.model.script(never);
  app.send("echo paid >> ledger");
  app.send("and then order flowers");
  await until(() => athena.model.last);
  await backUp();
  await app.close();
  expect(await restore(athena)).toContain("Closed 2 unfinished turns");
  const after = await startApp({ home: athena.home, model: athena.model });
  await after.runner.idle();
  expect(athena.model.requests).toHaveLength(1);
  expect(after.entries().map(({ content, type }) => content ?? type)).toEqual([
    "echo paid >> ledger",
    "ending",
    expect.stringContaining('"echo paid >> ledger" was still under way'),
    "and then order flowers",
    "ending",
    expect.stringContaining('"and then order flowers" was still waiting'),
  ]);
  expect((await after.say("hello")).reply).toBe("ok");
});

test("a message that went out after the backup is not sent again, nor a cancelled task revived", async () => {
  const { athena, app, backUp } = await household();
  const { db } = app.store;
  for (const text of ["sent", "unsent"])
    app.delivery.push({ channel: "post", address: text }, { kind: "notice", text });
  db.run(`INSERT INTO reminders (user_id, kind, text, status, next_run_at, created_at, updated_at)
    VALUES (1, 'agent_task', 'pay', 'active', 5, 1, 1)`);
  await backUp();
  db.sqlite.run("DELETE FROM outbox WHERE address = 'sent'; UPDATE reminders SET status = 'cancelled'");
  await app.close();
  await restore(athena);
  expect(column(athena, "SELECT address FROM outbox")).toEqual(["unsent"]);
  expect(column(athena, "SELECT status FROM reminders")).toEqual(["cancelled"]);
});

test("a backup of the first format restores, and over itself loses no access", async () => {
  const athena = installation();
  const old = Bun.gunzipSync(readFileSync(join(import.meta.dir, "../fixtures/format-1.db.gz")));
  for (const name of ["copy.db", "agent.db"]) writeFileSync(join(athena.home, name), old);
  const counts = () => column(athena, "SELECT count(*) FROM tokens UNION ALL SELECT count(*) FROM identities");
  const before = counts();
  expect(await restore(athena)).toContain("stays revoked");
  expect(counts()).toEqual(before);
  expect(column(athena, "SELECT count(*) FROM chat_accounts")).not.toEqual([0]);
});

test.each(["restored", "copied by hand"])(
  "a bot whose database was %s beside the running original answers",
  async (how) => {
    const [original, twin] = [botInstallation(), botInstallation()];
    original.start();
    expect(await original.chat.ask("one")).toBe("ok");
    if (how === "restored") {
      await original.run(["backup", "copy.db"]);
      await restore(twin, join(original.home, "copy.db"));
    } else original.query("VACUUM INTO ?", twin.database);
    twin.query("DELETE FROM chat_seen");
    twin.query("DELETE FROM outbox");
    twin.start();
    expect(await twin.chat.ask("two")).toBe("ok");
    expect(await original.chat.ask("three")).toBe("ok");
    expect((await original.run(["status"])).stdout).toContain("athena telegram");
  },
);
