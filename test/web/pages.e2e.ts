import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import axe from "axe-core";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { missing } from "../support/cleanup.ts";
import { call, failure } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { DESKTOP, launchChromium, PHONE, signedInPage } from "../support/web.ts";
import { keepDiary } from "./diary.ts";

/** How many of a canvas's pixels have a colour, which its grey axes and labels do not. */
function colouredPixels(canvas) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) if (data[at + 3] > 200 && Math.abs(data[at] - data[at + 1]) > 30) count++;
  return count;
}

const TARGETS = "button, select, summary, [role=option], a:not(.markdown a)";

function tooSmall(targets) {
  return targets
    .filter((one) => one.checkVisibility() && Math.min(one.offsetWidth, one.offsetHeight) < 44)
    .map(({ outerHTML }) => outerHTML);
}

describe.skipIf(missing("chromium"))("the charts and lists, in Chromium", () => {
  let browser;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  async function open(options, fill) {
    const athena = installation();
    const app = await startApp({ home: athena.home, model: athena.model });
    await fill?.(app);
    const server = await athena.serve();
    const page = await signedInPage(browser, athena, options);
    return { ...athena, app, server, page, visit: (place) => page.goto(`${server.url}/#/${place}`) };
  }

  test("each chart draws what was logged, and gives the same numbers as a table", async () => {
    const { page, visit } = await open(DESKTOP, keepDiary);
    await visit("charts");
    const newestRows = {
      Calories: ["1,640 kcal", "2,400 kcal"],
      Protein: ["112 g", "150 g"],
      Lifts: ["85 kg", "107.7 kg"],
      Rowing: ["1:47.5"],
      Cost: [expect.stringMatching(/^~\$\d\.\d\d$/), expect.any(String), expect.any(String), "$5.00"],
    };
    for (const [name, cells] of Object.entries(newestRows)) {
      const panel = page.getByRole("region", { name, exact: true });
      await until(async () => (await panel.locator("canvas").evaluate(colouredPixels)) > 200, `the ${name} chart`);
      await panel.getByText("Show the numbers").click();
      await panel.getByRole("table").waitFor();
      expect(await panel.locator("tbody tr:first-child td").allTextContents()).toEqual(cells);
    }
    expect(await page.getByRole("region", { name: "Cost", exact: true }).textContent()).toMatch(
      /~\$[\d.]+.*~\$[\d.]+ in 30 days · ~ includes estimates/,
    );
    const calories = page.getByRole("region", { name: "Calories" });
    await calories.locator(".u-over").hover();
    await calories.locator(".legend").getByText("2,400 kcal").waitFor();
    await page.getByLabel("Days of food and cost").selectOption("7");
    await until(async () => (await calories.locator("tbody tr").count()) === 7);
  });

  test("with nothing logged each page says how to begin, and with no server it offers to try again", async () => {
    const { page, visit, server, serve } = await open();
    const empty = {
      charts: ["No calories logged", "No protein logged", "No lifts logged", "No rowing logged", "Nothing spent"],
      memory: ["Nothing remembered yet"],
      reminders: ["Nothing is scheduled", "No tasks yet"],
      skills: ["No skills yet"],
      "sign-ins": ["No saved sign-ins", "This browser"],
      "chat/none": ["This chat is gone"],
    };
    for (const [place, texts] of Object.entries(empty)) {
      await visit(place);
      for (const text of texts) await page.getByText(text).waitFor();
    }
    await server.kill();
    await visit("memory");
    await page.getByRole("alert").getByText("cannot be reached").waitFor();
    await serve({ env: { ATHENA_ADDR: new URL(server.url).host } });
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByText("Nothing remembered yet").waitFor();
  });

  test("the lists change what they show", async () => {
    const { page, visit, query, server, app, model } = await open();
    await app.use("memory_save", { text: "Allergic to walnuts" });
    await app.use("reminder_create", { text: "Stretch", repeat: "daily", time: "15:00" });
    const [card] = (await app.use("skill_create", { name: "packing", description: "Pack a bag", body: "Roll it." }))
      .outputs;
    await server.api.post(`/approvals/${card.id}`, { approve: true });
    model.script(() => new Promise(() => {}));
    app.tasks.start({ parent: app.session, kind: "task", title: "Research", work: { prompt: "Go on" } });
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    const remove = async (place, verb, title, then) => {
      await visit(place);
      await press(`${verb}: ${title}`);
      await press(verb);
      await page.getByText(then).waitFor();
    };
    await visit("reminders");
    await press("Pause: Stretch");
    await press("Resume: Stretch");
    await press("Stop: Research");
    await page.getByText("Stopped").waitFor();
    await remove("reminders", "Delete", "Stretch", "Nothing is scheduled");
    await remove("memory", "Forget", "Allergic to walnuts", "Nothing remembered yet");
    await remove("skills", "Remove", "packing", "No skills yet");
    await visit("secrets");
    for (const [label, text] of Object.entries({ Name: "LAMP_KEY", Hosts: "a.test, b.test", Value: "0123456789" }))
      await page.getByLabel(label, { exact: true }).fill(text);
    await press("Save");
    await remove("secrets", "Remove", "LAMP_KEY", "No secrets");
    query("INSERT INTO sign_ins (user_id, site, saved_at, sealed) VALUES (1, 'shop.example', 0, x'00')");
    await remove("sign-ins", "Forget", "shop.example", "No saved sign-ins");
    await remove("sign-ins", "Revoke", "Chrome on Linux", "Sign in to Athena");
    expect(query("SELECT * FROM tokens")).toEqual([]);
  });

  test.each([
    ["a desktop", "light", DESKTOP],
    ["a desktop", "dark", DESKTOP],
    ["a phone", "light", PHONE],
    ["a phone", "dark", PHONE],
  ])("axe finds nothing serious and nothing overflows on %s, %s", async (_size, colorScheme, device) => {
    const { page, visit, app, model } = await open({ ...device, colorScheme, reducedMotion: "reduce" }, keepDiary);
    const chat = app.as(app.user, "Sample");
    await chat.use("memory_save", { text: "Allergic to walnuts" });
    await chat.use("reminder_create", { text: "Stretch", repeat: "daily", time: "15:00" });
    await chat.use("calorie_export");
    const markdown = `# Plan\n\n- [x] [done](https://example.com)\n\n|a|b|\n|-|-|\n|1|2|\n\n> ${"long".repeat(60)}\n\n\`\`\`js\nif (1) "${"x".repeat(200)}" // no\n\`\`\``;
    model.script(
      call("reminder_create", { kind: "agent_task", text: "Brief me", in_minutes: 90 }),
      markdown,
      failure(402, "No"),
    );
    await chat.say("Schedule it");
    await chat.say("Plan it");
    await chat.say("More").catch(() => {});

    const check = async (landmark) => {
      await page.getByText(landmark).first().waitFor();
      await page.locator(".skeleton").first().waitFor({ state: "detached" });
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run()");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${landmark}: ${id}: ${html}`))).toEqual([]);
      const overflows = (boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth);
      expect([landmark, await page.locator("html, .scroller").evaluateAll(overflows)]).toEqual([landmark, false]);
      if (device === PHONE) expect(await page.locator(TARGETS).evaluateAll(tooSmall)).toEqual([]);
    };
    await page.getByLabel("Message", { exact: true }).fill("/");
    await check("/usage");
    await visit(`chat/${chat.session.id}`);
    await page.locator("summary").last().click();
    await check("Out of credit");
    await page.getByLabel("Delete this chat").click();
    await check("go for good");
    await page.keyboard.press("Escape");
    const landmarks = {
      charts: "last top set",
      memory: "walnuts",
      reminders: "Stretch",
      skills: "No skills",
      "sign-ins": "This browser",
    };
    for (const [place, landmark] of Object.entries(landmarks)) {
      await visit(place);
      await check(landmark);
    }
    await visit("search");
    await page.getByRole("searchbox").fill("plan");
    await check("You, in Sample");
    if (device === PHONE) await page.getByLabel("Menu").click();
    await check("Owner");
    await page.getByLabel("Sign out").click();
    await check("Sign in to Athena");
  });
});
