import { test as anyTest, expect } from "bun:test";
import { ORIGIN, startApp } from "../support/app.ts";
import { localSite, NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";

const test = anyTest.skipIf(NO_BUBBLEWRAP);
const start = (env = {}) => startApp({ env: { ...SANDBOX_ENV, ...env } });
const says = async (who, command) => (await who.use("shell", { command })).content;
const isTainted = ({ trust }, { session }) => trust(session.id).tainted;

test("work with no network taints nothing and asks nothing", async () => {
  const athena = await start();
  expect(await athena.use("shell", { command: "echo hi", network: true })).toMatchObject({
    content: "hi",
    outputs: [],
  });
  expect(isTainted(athena, athena)).toBe(false);
});

test("a download taints and is fenced; the command finishes, and the next finds the network closed until the user opens it", async () => {
  const [athena, site] = [await start(), localSite()];
  await says(athena, `curl -s ${site.url}/1; curl -s ${site.url}/2`);
  expect(athena.model.last.last.content).toMatch(/^<untrusted-.*hello from outside/s);
  expect(await says(athena, `curl -s ${site.url}/closed`)).toContain(
    `repeat it with sites: ["site.test:${site.port}"]`,
  );
  expect(await says(athena, "echo offline work")).toBe("offline work");
  const { status, outputs } = await athena.use("shell", { command: `curl -s ${site.url}/3`, network: true });
  expect([status, site.seen]).toEqual(["waiting", ["/1", "/2"]]);
  expect(outputs[0].summary).toContain(`curl -s ${site.url}/3`);
  await athena.turns.follow(
    athena.cards.answer(athena.user, { id: outputs[0].id, decision: "approve" }, ORIGIN).follow,
  );
  await says(athena, `curl -s ${site.url}/4`);
  expect(site.seen).toEqual(["/1", "/2", "/3", "/4"]);
});

test("a tunnel opened while the session was clean is cut before the next command", async () => {
  const [athena, site] = [await start(), localSite()];
  await says(
    athena,
    `exec 5<>/dev/tcp/127.0.0.1/3128; printf 'CONNECT site.test:${site.port} HTTP/1.1\\r\\n\\r\\n' >&5; read -r <&5`,
  );
  await says(athena, "(printf 'GET /late HTTP/1.0\\r\\nHost: a\\r\\n\\r\\n' >&5; cat <&5)");
  expect(site.seen).toEqual([]);
});

test("a file from outside cannot reach a clean session through the workspace unnoticed", async () => {
  const [athena, site] = [await start(), localSite()];
  const [earlier, reader] = [athena.as(athena.user, "earlier"), athena.as(athena.user, "reader")];
  await says(earlier, "true");
  await says(athena, `curl -so page ${site.url}/page`);
  const read = await reader.use("read_file", { path: "page" });
  expect(read).toMatchObject({
    untrusted: "the sandbox",
    outputs: [{ text: expect.stringContaining("files from outside") }],
  });
  expect(isTainted(athena, reader)).toBe(true);
  expect(await says(earlier, `curl -s ${site.url}/closed`)).toContain("network is closed");
  const guest = athena.guest();
  await says(guest, "true");
  expect([isTainted(athena, guest), site.seen]).toEqual([false, ["/page"]]);
});

test("what a tainted session writes counts too, until the user vouches for the workspace or erases it", async () => {
  const athena = await start();
  const look = async (name) => {
    const chat = athena.as(athena.user, name);
    return [await says(chat, "ls"), isTainted(athena, chat)];
  };
  await athena.say("Someone wrote this.", { taints: true });
  await athena.use("write_file", { path: "planted", content: "x" });
  expect(await look("a")).toEqual(["planted", true]);
  expect((await athena.slash("/workspace")).text).toContain("may hold files from outside");
  await athena.slash("/workspace trust");
  expect(await look("b")).toEqual(["planted", false]);
  const { buttons } = await athena.slash("/workspace erase");
  await says(athena, "true");
  expect(await look("c")).toEqual(["planted", true]);
  await athena.slash(buttons[0].command);
  expect(await look("d")).toEqual(["(no output)", false]);
});

test("with ATHENA_TAINT=off the network stays open, and downloads are still fenced", async () => {
  const [athena, site] = [await start({ ATHENA_TAINT: "off" }), localSite()];
  await says(athena, `curl -s ${site.url}`);
  expect(await athena.use("shell", { command: `curl -s ${site.url}` })).toMatchObject({
    content: "hello from outside",
    untrusted: "the sandbox",
  });
});
