import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { DAY } from "../../src/base/clock.ts";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { missing } from "../support/cleanup.ts";
import { never, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { launchChromium, PHONE, signedInPage } from "../support/web.ts";

const file = (name) => ({ name, mimeType: "text/plain", buffer: Buffer.from(`The words of ${name}`) });
const daysAgo = (days) => new Date(Date.now() - days * DAY).toISOString().slice(0, 10);

describe.skipIf(missing("chromium"))("what the web app keeps and says, in Chromium", () => {
  let browser;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  async function open(options) {
    const athena = installation();
    const app = await startApp({ home: athena.home, model: athena.model, role: "telegram" });
    const server = await athena.serve();
    const page = await signedInPage(browser, athena, options);
    const box = page.getByRole("textbox", { name: "Message" });
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    return {
      ...athena,
      app,
      server,
      page,
      box,
      press,
      visit: (place) => page.goto(`${server.url}/#/${place}`),
      sees: (text) => page.getByText(text).first().waitFor(),
      attach: (...names) => page.locator("input[type=file]").setInputFiles(names.map(file)),
      append: (content) =>
        app.store.db.transaction((tx) =>
          app.store.transcript.append(tx, app.session.id, null, { role: "assistant", content }),
        ),
      async write(text) {
        await box.fill(text);
        await press("Send");
        await until(async () => (await box.inputValue()) === "", "the message to be accepted");
      },
    };
  }

  test("a guest who signs in finds nothing of the owner's, in any tab", async () => {
    const { page, box, app, run, sees, attach, server } = await open();
    const other = await page.context().newPage();
    await other.goto(server.url);
    await other.getByRole("textbox").fill("private too");
    await box.fill("private draft");
    await attach("private.txt");
    app.delivery.post(app.as(app.user, "private chat").session, { text: "private note" });
    await sees("private note");
    await page.goto((await run(["open", "--user", "http:guest"])).stdout.trim());
    for (const tab of [page, other]) {
      await tab.getByText("http:guest").waitFor();
      expect(await tab.getByRole("textbox").inputValue()).toBe("");
      expect(await tab.evaluate("document.body.innerText + JSON.stringify(sessionStorage)")).not.toContain("private");
    }
  });

  test("a message whose answer was lost is one turn, though sent again after a reload", async () => {
    const { page, box, press, sees, query } = await open();
    for (const text of ["First", "Second"]) {
      await page.route("**/inputs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
      await box.fill(text);
      await press("Send");
      await sees("cannot be reached");
      await page.reload();
      await press("Send");
      await until(async () => (await box.inputValue()) === "");
      await sees(`You: ${text}`);
    }
    expect(query("SELECT name FROM sessions WHERE name <> 'default'")).toEqual([{ name: "First" }]);
    expect(query("SELECT count(*) AS inputs FROM inbox WHERE key LIKE 'http:%'")).toEqual([{ inputs: 2 }]);
  });

  test("a draft keeps its files, and what is typed during a first send follows into the chat", async () => {
    const { page, box, press, sees, attach, visit } = await open();
    await attach(...Array.from({ length: 11 }, (_, index) => `${index}.txt`));
    await sees("can carry 10 files");
    await attach("notes.txt");
    await visit("memory");
    await sees("Nothing remembered yet");
    await visit("");
    await sees("notes.txt");
    const held = Promise.withResolvers();
    await page.route("**/inputs", (route) => held.resolve(route));
    await box.fill("Read it.");
    await press("Send");
    const sending = await held.promise;
    await box.fill("Read it.And then");
    await sending.continue();
    await sees("You: Read it.");
    await until(async () => (await box.inputValue()) === "And then");
    expect(await page.locator(".context p").textContent()).toBe("The words of notes.txt");
  });

  test("a double click acts once; schedules are in words, and a finished task opens its result", async () => {
    const { page, app, model, visit, sees, query } = await open(PHONE);
    await app.use("reminder_create", { text: "Stretch", cron: "15 8 * * 1-5" });
    model.script("It is **42**.");
    app.tasks.start({ parent: app.session, kind: "task", title: "Research", work: { prompt: "Go on" } });
    await visit("reminders");
    await sees("At 08:15, Monday through Friday");
    const asked = [];
    page.on("request", (request) => request.method() === "POST" && asked.push(request.url().split("/").at(-1)));
    await page.getByLabel("Pause: Stretch").hover();
    for (const clickCount of [1, 2]) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
      await page.getByLabel("Resume: Stretch").waitFor();
    }
    await page.getByRole("link", { name: "See the result" }).click();
    await page.locator("strong", { hasText: "42" }).waitFor();
    expect([asked, query("SELECT status FROM reminders")]).toEqual([["pause"], [{ status: "paused" }]]);
  });

  test("charts say what is unknown, estimated or used up, and each day keeps its target", async () => {
    const { page, app, visit, sees, query } = await open(PHONE);
    const eat = (days, calories) =>
      app.use("calorie_log", { meal: { description: "Food", consumed_date: daysAgo(days), calories, source: "user" } });
    const lift = (days, name, weight_kg, reps) =>
      app.use("workout_log", {
        workout: { session_date: daysAgo(days), day_type: "pull", exercises: [{ name, sets: [{ weight_kg, reps }] }] },
      });
    query(`INSERT INTO calorie_targets VALUES (1, '${daysAgo(9)}', 2400, NULL)`);
    await app.use("calorie_target_set", { calories: 1800 });
    for (const [days, calories] of [
      [1, 500],
      [1, null],
      [0, null],
    ])
      await eat(days, calories);
    await lift(3, "Row", 81.25, 5);
    await lift(2, "Pull-ups", 0, 6);
    await lift(1, "Pull-ups", 0, 11);
    query(
      `INSERT INTO spend (user_id, kind, model, tokens, charged_usd, at) VALUES (1, 'model', 'a', 1, 6, ${Date.now()})`,
    );
    await visit("charts");
    const numbers = async (name, count) => {
      const panel = page.getByRole("region", { name, exact: true });
      await panel.getByText("Show the numbers").click();
      await panel.getByRole("table").waitFor();
      return (await panel.locator("td").allTextContents()).slice(0, count);
    };
    expect(await numbers("Calories", 4)).toEqual(["Unknown", "1,800 kcal", "At least 500 kcal", "2,400 kcal"]);
    expect(await numbers("Lifts", 2)).toEqual(["11 reps", "6 reps"]);
    expect(await numbers("Cost", 1)).toEqual(["~$6.00"]);
    await sees("budget is used up");
    await page.getByLabel("Lift", { exact: true }).selectOption("Row");
    await sees("81.25 kg × 5");
  });

  test("a word at the end of a long reply is marked, on screen, and read on from; Back keeps the results", async () => {
    const { page, append, visit, press, sees } = await open(PHONE);
    append(`${"Nothing much to see in this paragraph.\n\n".repeat(150)}Try the Café downstairs.`);
    for (let row = 0; row < 100; row++) append(row < 30 ? `Walnut ${row}.` : `Row ${row}.`);
    await visit("search");
    await page.getByRole("searchbox").fill("cafe");
    await page.locator("mark", { hasText: "Café" }).click();
    await page.locator(".hit").waitFor();
    const marks = await page.evaluate(() =>
      Array.from(CSS.highlights.get("match"), (range) => [String(range), range.getBoundingClientRect().top]),
    );
    expect(marks.map(([word]) => word)).toEqual(["Café"]);
    expect(marks[0][1]).toBeWithin(60, 700);
    await press("Show later messages");
    await sees("Row 88.");
    await press("Show later messages");
    await page.getByRole("textbox", { name: "Message" }).waitFor();
    expect(await page.locator(".item").count()).toBe(101);
    await page.goBack();
    await page.locator("mark", { hasText: "Café" }).waitFor();
    await page.getByRole("searchbox").fill("walnut");
    await press("Show more results");
    await page.locator("mark").nth(29).click();
    await page.locator(".hit").waitFor();
    await page.goBack();
    await until(async () => (await page.locator("mark").count()) === 30);
  });

  test("notes cover nothing, show no Markdown, and leave", async () => {
    const { page, app, sees } = await open(PHONE);
    await page.clock.install();
    for (const name of ["One", "Two", "Three"]) {
      app.delivery.post(app.as(app.user, name).session, {
        text: `# ${name}\n\n- **bold** move\n\n## End`,
        markdown: true,
      });
      await sees(`${name} bold move End`);
    }
    const [notes, menu] = [await page.locator(".toasts").boundingBox(), await page.getByLabel("Menu").boundingBox()];
    expect(notes.y + notes.height).toBeLessThanOrEqual(menu.y);
    await page.clock.fastForward(10_000);
    await page.locator(".toast").first().waitFor({ state: "detached" });
  });

  test("a proxy's refusal names its cause, and a page says when it may be out of date", async () => {
    const { page, box, press, sees, visit, server, serve } = await open(PHONE);
    await box.fill("Hello");
    for (const [status, cause] of [
      [413, "too large for the proxy"],
      [502, "Athena is down"],
    ]) {
      await page.route("**/inputs", (route) => route.fulfill({ status, body: "<html>nginx</html>" }), { times: 1 });
      await press("Send");
      await sees(cause);
    }
    await visit("memory");
    await sees("Nothing remembered yet");
    await server.kill();
    await sees("may be out of date");
    await serve({ env: { ATHENA_ADDR: new URL(server.url).host } });
    await page.getByText("may be out of date").waitFor({ state: "detached" });
  });

  test("a site's sign-in link is a button, which leads only to this Athena", async () => {
    const { page, app, visit, server } = await open(PHONE);
    const path = `/browser/${"a".repeat(43)}`;
    app.delivery.post(app.session, { text: `Sign in to shop.example here:\nhttps://other.example${path}\n\nAn hour.` });
    await visit(`chat/${app.session.id}`);
    const button = page.getByRole("link", { name: "Open the sign-in page" });
    expect(await button.evaluate(({ href }) => href)).toBe(server.url + path);
  });

  test("a second tab follows a rename and a delete", async () => {
    const { page, write, sees, press, server } = await open();
    await write("Hello");
    await sees("You: Hello");
    const other = await page.context().newPage();
    await other.goto(`${server.url}/#/memory`);
    await other.getByRole("link", { name: "Hello" }).waitFor();
    await press("Rename this chat");
    await page.getByRole("textbox", { name: "Name" }).fill("Greetings");
    await press("Rename");
    await other.getByRole("link", { name: "Greetings" }).waitFor();
    await press("Delete this chat");
    await press("Delete");
    await other.getByRole("link", { name: "Greetings" }).waitFor({ state: "detached" });
  });

  test("/login leads to the app, /new's chat gets a name, /etc is a word, and Escape stops from anywhere", async () => {
    const { page, server, model, write, sees, press } = await open();
    await page.goto(`${server.url}/login`);
    await write("/new");
    await sees("Nothing here yet");
    model.script(never);
    await write("/etc is which folder?");
    await page.getByRole("heading", { name: "/etc is which folder?" }).waitFor();
    await until(() => model.requests.length === 1);
    expect(said(model.last.last)).toBe("/etc is which folder?");
    await page.getByRole("button", { name: "Stop", exact: true }).waitFor();
    await press("Rename this chat");
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(model.last.signal.aborted).toBe(false);
    await page.keyboard.press("Escape");
    await until(() => model.last.signal.aborted);
  });
});
