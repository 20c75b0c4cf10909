import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { missing } from "../support/cleanup.ts";
import { call, failure, never, said } from "../support/fake-model.ts";
import { pacedAnswer } from "../support/paced.ts";
import { until } from "../support/wait.ts";
import { launchChromium, newPage, PHONE, PLAIN_HOST, signedInPage } from "../support/web.ts";

describe.skipIf(missing("chromium"))("the chat, in Chromium", () => {
  let browser;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  async function open(options) {
    const athena = installation();
    const server = await athena.serve();
    const page = await signedInPage(browser, athena, options);
    const box = page.getByRole("textbox", { name: "Message" });
    const messages = page.getByRole("region", { name: "Messages" });
    return {
      ...athena,
      server,
      page,
      box,
      messages,
      press: (name) => page.getByRole("button", { name, exact: true }).click(),
      sees: (text) => messages.getByText(text).first().waitFor(),
      /** Another process on the same database, as the bot is. */
      neighbour: (extra) => startApp({ home: athena.home, model: athena.model, role: "telegram", ...extra }),
      async write(text) {
        await box.fill(text);
        await box.press("Enter");
        await until(async () => (await box.inputValue()) === "", "the message to be accepted");
      },
    };
  }

  test("a link signs in once and leaves the address bar, and signing out ends it", async () => {
    const athena = installation();
    const { url } = await athena.serve();
    const [page, stranger] = [await newPage(browser), await newPage(browser)];
    const link = (await athena.run(["open"])).stdout.trim();
    await page.goto(url);
    await page.getByRole("heading", { name: "Sign in to Athena" }).waitFor();
    await page.goto(link);
    await page.getByRole("heading", { name: "New chat" }).waitFor();
    expect([page.url(), await page.evaluate("document.cookie")]).toEqual([`${url}/#/`, ""]);
    await stranger.goto(link);
    await stranger.getByText("used already or has expired").waitFor();
    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByRole("heading", { name: "Sign in to Athena" }).waitFor();
    expect(athena.query("SELECT * FROM tokens")).toEqual([]);
  });

  test("a page on another port cannot act with the cookie", async () => {
    const { page, server, query } = await open();
    using other = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("another app") });
    await page.goto(other.url.href);
    const refused = page.waitForResponse(`${server.url}/sessions`);
    const init = { method: "POST", mode: "no-cors", credentials: "include", body: '{"name":"planted"}' };
    await page.evaluate(([url, options]) => void fetch(url, options).catch(() => {}), [`${server.url}/sessions`, init]);
    expect([(await refused).status(), query("SELECT * FROM sessions")]).toEqual([403, []]);
  });

  test("it works over plain HTTP, as on a private network", async () => {
    const { serve, run } = installation({ env: { ATHENA_ALLOWED_HOSTS: PLAIN_HOST } });
    await serve();
    const page = await newPage(browser);
    await page.goto((await run(["open"])).stdout.trim().replace("127.0.0.1", PLAIN_HOST));
    await page.getByRole("textbox").fill("Hello");
    await page.keyboard.press("Enter");
    await page.getByText("ok", { exact: true }).waitFor();
    expect(await page.evaluate("isSecureContext")).toBe(false);
  });

  test("a tool turn streams, survives a reload, and takes a correction", async () => {
    const { page, model, messages, write, sees } = await open();
    const paced = pacedAnswer();
    model.script(call("add", { a: 20, b: 22 }), paced.answer, "Noted.");
    await write("What is 20 + 22?");
    paced.write("It is **forty");
    await sees("forty");
    await write("And be brief");
    await page.reload();
    await sees("forty");
    await sees("Joins at the next step");
    paced.write("-two**.\n\n| a | b |\n|---|---|\n| 20 | 22 |\n\n```js\nconst sum = 42;\n```");
    await messages.locator("strong", { hasText: "forty-two" }).waitFor();
    paced.end();
    await sees("Noted.");
    expect(await messages.locator("strong").allTextContents()).toEqual(["forty-two"]);
    expect(await messages.getByRole("cell").allTextContents()).toEqual(["20", "22"]);
    expect(await messages.locator(".code pre").textContent()).toBe("const sum = 42;");
    expect(await messages.getByText("And be brief").count()).toBe(1);
    await messages.locator("summary").press("Enter");
    await sees("Result");
    expect(await messages.locator(".tool pre").allTextContents()).toEqual(['{\n  "a": 20,\n  "b": 22\n}', "42"]);
    await page.getByRole("link", { name: "What is 20 + 22?" }).waitFor();
  });

  test("stop ends a turn, and a stopped or failed one can be taken up again", async () => {
    const { page, model, write, press, sees } = await open();
    model.script(never, failure(402, "Insufficient credits"), "There you are.");
    await write("Think hard");
    await until(() => model.requests.length === 1);
    await press("Stop");
    await until(() => model.last.signal.aborted);
    await press("Carry on");
    await sees("Out of credit");
    await press("Retry");
    await sees("There you are.");
    await page.reload();
    for (const text of ["Stopped.", "Out of credit"]) await sees(text);
  });

  test("an approval card runs its action once approved, and not when declined", async () => {
    const { page, model, write, press, sees, query } = await open();
    const task = (text) => call("reminder_create", { kind: "agent_task", text, repeat: "daily", time: "08:00" });
    model.script(task("Spend it all"), "Left alone.", task("Brief me"), "Scheduled.");
    await write("Schedule something");
    await press("Decline");
    await sees("Left alone.");
    await write("Another");
    await sees("Your approval is needed");
    await page.reload();
    await sees("Declined");
    expect(query("SELECT text FROM reminders")).toEqual([]);
    await press("Approve");
    await sees("Scheduled.");
    expect(query("SELECT text FROM reminders")).toEqual([{ text: "Brief me" }]);
    model.script(task("Third"));
    await write("A third");
    await sees("Your approval is needed");
    await write("/undo");
    await sees("Withdrawn");
  });

  test("turns and reminders from another process appear live, in the open chat or as news", async () => {
    const { page, model, neighbour, sees } = await open();
    const bot = await neighbour();
    await bot.say("From my phone");
    await page.getByRole("link", { name: "default Unread" }).click();
    await sees("From my phone");
    const paced = pacedAnswer();
    model.script(paced.answer);
    bot.send("Another");
    paced.write("Typing");
    await sees("Typing");
    paced.end();
    bot.delivery.post(bot.as(bot.user, "Errands").session, {
      text: "Buy milk",
      buttons: [{ label: "Help", command: "/help" }],
    });
    await page.getByRole("link", { name: "Open “Errands”" }).click();
    await page.getByRole("button", { name: "Help" }).click();
    await page.getByText('You are in the session "Errands"').waitFor();
  });

  test("a message typed while the server is down is kept, and the chat picks up again after a restart", async () => {
    const { page, server, serve, model, box, messages, write, sees } = await open();
    model.script(never, "Resumed.", "Got it.");
    await write("Before");
    await sees("Before");
    await until(() => model.requests.length === 1);
    await server.kill();
    await page.getByText("Reconnecting").waitFor();
    await box.fill("During");
    await box.press("Enter");
    await page.getByRole("alert").getByText("cannot be reached").waitFor();
    await serve({ env: { ATHENA_ADDR: new URL(server.url).host } });
    await sees("Resumed.");
    await box.press("Enter");
    await sees("Got it.");
    expect(await messages.locator(".bubble").allTextContents()).toEqual(["You: Before", "You: During"]);
  });

  test("files and pictures go in and come out, on a phone", async () => {
    const { page, model, press, sees, neighbour } = await open(PHONE);
    const bytes = await page.screenshot();
    await page.locator("input[type=file]").setInputFiles({ name: "screen.png", mimeType: "image/png", buffer: bytes });
    await press("Send");
    await sees("ok");
    expect(model.last.text).toContain(`data:image/png;base64,${bytes.toBase64()}`);
    const run = async (_args, { sendFile }) => {
      await sendFile({ name: "plot.png", mime: "image/png", bytes }, { photo: true });
      await sendFile({ name: "page.html", mime: "text/html", bytes: Buffer.from("<script>alert(1)</script>") });
      return "sent";
    };
    const bot = await neighbour({
      tools: [defineTool({ name: "give", description: "x", schema: v.object({}), effect: "read", run })],
    });
    await bot.as(bot.user, "screen.png").use("give");
    await until(() => page.getByAltText("plot.png").evaluate((image) => image.naturalWidth > 0));
    const saved = page.waitForEvent("download");
    await page.getByRole("link", { name: "page.html" }).click();
    expect((await saved).suggestedFilename()).toBe("page.html");
  });

  test("a reply keeps its meaning, and the script for formulas is fetched only for a formula", async () => {
    const { page, messages, write, sees, model } = await open();
    const fetched = () =>
      page.evaluate(() =>
        performance
          .getEntriesByType("resource")
          .map(({ name }) => name)
          .join(),
      );
    const prose = String.raw`C:\Users\me\.ssh costs $5 and $6, or 2*3*4`;
    model.script(
      `${prose}\n\n**注意：**明天\n\n3. tea\n7. milk\n\n|a|\n|-|\n|one<br>two|`,
      String.raw`$a^*b^*$ $$\frac{1}{2}$$ $\nosuch{x}$ $\def\a{b}\a$ $\href{http://elsewhere.example}{x}$ $\text{<img src=x>}\ref{a}$`,
    );
    await write("Prose");
    await sees(prose);
    await sees("two");
    expect(await messages.locator(".markdown :is(strong, td)").allInnerTexts()).toEqual(["注意：", "one\ntwo"]);
    expect(await messages.locator("ol li").evaluateAll((items) => items.map(({ value }) => value))).toEqual([3, 7]);
    expect(await fetched()).not.toContain("temml");

    await write("Formulas");
    await messages.locator("math[display=block] mfrac").waitFor();
    await messages.locator("mtext", { hasText: "<img" }).waitFor();
    await sees(String.raw`$\nosuch{x}$`);
    await sees(String.raw`$\def\a{b}\a$`);
    expect(await messages.locator("math msup").count()).toBe(2);
    expect(await messages.locator(".markdown :is(img, [href])").count()).toBe(0);
    expect(await fetched()).toContain("temml.js");
  });

  test("chats are renamed, searched and deleted, and commands run, by keyboard", async () => {
    const { page, box, write, sees, query, model } = await open();
    const { keyboard } = page;
    await write("My locker code is marmalade");
    await sees("ok");
    await page.getByRole("button", { name: "Rename this chat" }).press("Enter");
    await keyboard.type("Gym\n");
    await page.getByRole("link", { name: "Gym" }).waitFor();
    await box.fill("/us");
    await page.getByRole("option", { name: "/usage" }).waitFor();
    await box.press("Tab");
    await box.press("Enter");
    await page.getByText("Gym: 1 turn").waitFor();
    await write("/usr/bin is a path");
    await until(() => said(model.last.last) === "/usr/bin is a path");
    await keyboard.press("Control+k");
    await page.getByRole("searchbox").fill("marmalade");
    await page.getByRole("link", { name: "locker code" }).press("Enter");
    await page.locator(".hit", { hasText: "marmalade" }).waitFor();
    await page.getByRole("button", { name: "Delete this chat" }).press("Enter");
    await page.getByRole("button", { name: "Delete", exact: true }).press("Enter");
    await page.getByText("None yet.").waitFor();
    expect(query("SELECT * FROM sessions")).toEqual([]);
  });

  test("each block of a reply runs in its own script's direction, and code from the left", async () => {
    const { model, messages, write, sees } = await open();
    model.script("# خطة\n\n- ماء `-v`\n\n- مشي\n\n> اقتباس\n\n| اسم |\n|---|\n| تفاح |\n\nThe end.");
    await write("Plan");
    await sees("The end.");
    const directions = (selector) =>
      messages.locator(selector).evaluateAll((all) => all.map((one) => getComputedStyle(one).direction));
    expect(await directions(".markdown > *")).toEqual(["rtl", "rtl", "rtl", "rtl", "ltr"]);
    expect(await directions("code")).toEqual(["ltr"]);
  });

  test("a table too wide for a phone leaves room for its sentences", async () => {
    const { model, messages, box, press } = await open(PHONE);
    const note = "Keep the back straight and go slowly on the way down";
    model.script(
      `| Day | Exercise | Repetitions | Notes |\n|-|-|-|-|\n| Wednesday | Romanian deadlift | 8 | ${note} |`,
    );
    await box.fill("Plan");
    await press("Send");
    await until(async () => (await messages.locator(".from-agent td").count()) === 4);
    expect((await messages.getByRole("cell", { name: note }).boundingBox()).height).toBeLessThan(120);
  });

  test("a chat that is renamed or deleted elsewhere is the same in the list and on the page", async () => {
    const { page, server, write, sees } = await open();
    await write("Hello");
    await sees("ok");
    const path = `/sessions/${page.url().split("/").at(-1)}`;
    await server.api.request("PATCH", path, { name: "Greetings" });
    await write("Again");
    await page.getByRole("heading", { name: "Greetings" }).waitFor();
    await server.api.request("DELETE", path);
    await page.getByText("This chat is gone").waitFor();
    await page.getByText("None yet.").waitFor();
    expect(await page.getByRole("link", { name: "Greetings" }).count()).toBe(0);
  });

  test("commands on the new chat page share one empty chat, which the next message takes", async () => {
    const { page, write, sees, query } = await open();
    const names = () => query("SELECT name FROM sessions").map(({ name }) => name);
    for (const command of ["/help", "/usage"]) {
      await write(command);
      await page.reload();
    }
    expect(names()).toEqual(["New chat"]);
    await write("Hello");
    await sees("ok");
    expect(names()).toEqual(["Hello"]);
  });

  test("a long chat opens at its end, and earlier messages come in without moving what is being read", async () => {
    const { page, server, messages, neighbour, press } = await open();
    const { store, session } = await neighbour();
    store.db.transaction(() => {
      for (let row = 0; row < 200; row++)
        store.db.transaction((tx) =>
          store.transcript.append(tx, session.id, null, { role: "assistant", content: `Row ${row}.` }),
        );
    });
    const top = async (text) => (await messages.getByText(text).boundingBox()).y;
    await page.goto(`${server.url}/#/chat/${session.id}`);
    await until(async () => (await top("Row 199.")) < 800);
    await messages.evaluate((box) => box.scrollTo(0, 0));
    await page.getByRole("button", { name: "Go to the end" }).waitFor();
    const before = await top("Row 140.");
    await press("Show earlier messages");
    await messages.getByText("Row 80.").waitFor();
    expect(Math.abs((await top("Row 140.")) - before)).toBeLessThan(2);
  });

  test("whatever a model or a tool writes stays text, and fetches nothing", async () => {
    const { page, server, model, messages, write, sees, neighbour } = await open();
    const pieces = [
      "<script>alert(1)</script>",
      '<img src="http://elsewhere.example/a" onerror="alert(1)">',
      "![chart](http://elsewhere.example/b?secret)",
      "![own](/files/1)",
      "[a](javascript:alert(1))",
      "[b](JaVaScRiPt&#58;alert(1))",
      "[c](data:text/html,hi)",
      "[d](//elsewhere.example)",
      "<javascript:alert(1)>",
      "&lt;iframe&gt; &#x3C;svg&#x3E;",
    ];
    model.script(call("<b>bold</b>", { a: pieces[1] }), pieces.join("\n\n"));
    await write(pieces[1]);
    await sees("<iframe> <svg>");
    await messages.locator("summary").click();
    await sees("<script>alert(1)</script>");
    expect(await messages.locator("a").evaluateAll((links) => links.map(({ href, rel }) => [href, rel]))).toEqual([
      ["http://elsewhere.example/b?secret", "noopener noreferrer"],
    ]);

    const { store, session } = await neighbour();
    const syntax = [
      "\n",
      "\n\n",
      "> ",
      "- ",
      "**",
      "`",
      "```",
      "|",
      "|-|\n",
      "[",
      "]",
      "(",
      ")",
      "![",
      "<",
      "]: ",
      "\\",
    ];
    const texts = fc.sample(fc.array(fc.constantFrom(...pieces, ...syntax), { maxLength: 30, size: "max" }), {
      seed: 1,
      numRuns: 55,
    });
    for (const content of [...Array.from(texts, (text) => text.join("")), ">".repeat(20_000), "The end."])
      store.db.transaction((tx) => store.transcript.append(tx, session.id, null, { role: "assistant", content }));
    await page.goto(`${server.url}/#/chat/${session.id}`);
    await sees("The end.");
    expect(await messages.locator("script, img, iframe, [onerror], a:not([href^='http://'])").count()).toBe(0);
  });
});
