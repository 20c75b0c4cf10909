// An ordinary day in one Telegram chat, through the compiled binary and a real sandbox. The model is scripted, and the
// user answers each card with Always allow where that is offered.
import { startBot } from "../support/bot.ts";
import { call } from "../support/fake-model.ts";
import { pythonIndex } from "../support/packages.ts";
import { noiseJpeg } from "../support/pictures.ts";
import { localSite, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

export const MOST_CARDS = { first: 2, next: 0 };

/** What the user says on each day, and how the model words it. */
export const FACTS = [
  [
    ["Remember that I am allergic to walnuts.", "Is allergic to walnuts"],
    ["My sister is called Mia.", "The user's sister is named Mia"],
    ["I don't drink coffee after noon.", "Avoids coffee after noon"],
  ],
  [
    ["I cycle to work on Fridays.", "Cycles to work on Fridays"],
    ["My dentist is Dr. Okafor.", "Dentist: Dr. Okafor"],
    ["Remember I prefer window seats", "Prefers window seats on flights"],
  ],
];

/** A bar chart, drawn with the standard library and named by the installed package. */
const CHART = `import greeter, struct, zlib
rows = b"".join(b"\\0" + bytes(0 if x < span else 255 for x in range(160)) for span in (90, 140) for _ in range(20))
chunk = lambda body: struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
parts = b"IHDR" + struct.pack(">II5B", 160, 40, 8, 0, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"
open(greeter.word + ".png", "wb").write(b"\\x89PNG\\r\\n\\x1a\\n" + b"".join(map(chunk, parts)))`;

const labelsOf = ({ reply_markup }) => reply_markup?.inline_keyboard.flat().map(({ text }) => text) ?? [];

export function startDays() {
  const articles = localSite((_, { pathname }) => new Response(`All about owls, part ${pathname}`));
  const pagesOf = (day) => [1, 2, 3].map((page) => `http://owls${page}.test:${articles.port}/${day}/${page}`);
  let today = 0;
  const exa = localSite(() => Response.json({ results: pagesOf(today).map((url) => ({ url, title: "Owls" })) }));
  const index = pythonIndex();
  const bot = startBot({
    env: {
      ...SANDBOX_ENV,
      ATHENA_SANDBOX_ALLOWED_HOSTS: ["site", "owls1", "owls2", "owls3"].map((name) => `${name}.test=127.0.0.1`).join(),
      EXA_API_KEY: "exa-test-0123456789",
      EXA_BASE_URL: `http://127.0.0.1:${exa.port}`,
      PATH: "/usr/bin:/bin",
    },
  });
  const { chat, model, telegram } = bot;
  let [cards, steps] = [0, 0];

  /** Sends a message, and answers cards until the model has made these calls and its reply has arrived. */
  async function step(fields, ...calls) {
    const reply = `Step ${++steps} is done`;
    model.script(...calls, reply);
    chat.send(fields);
    for (let message = await chat.next(); !message.text?.includes(reply); message = await chat.next()) {
      const answer = ["Always allow", "Approve"].find((label) => labelsOf(message).includes(label));
      if (!answer) continue;
      cards++;
      await chat.press(message, answer);
    }
  }

  /** Lives the next day, and gives how many cards it took. */
  async function live() {
    cards = 0;
    if (today === 0) {
      const brief = { kind: "agent_task", text: "Search for owl news and sum it up.", cron: "0 7 1 1 *" };
      await step({ text: "Send me a brief of owl news" }, call("reminder_create", brief));
    }
    await step({ text: "/reminders run 1" }, call("web_search", { query: "owl news" }));
    const meal = { description: "Salad", consumed_date: `2027-03-1${today}`, calories: 400, source: "estimated" };
    const photo = [telegram.file(await noiseJpeg(8, 8), { width: 8 })];
    await step({ photo, caption: "My lunch" }, call("calorie_log", { meal }));
    for (const [text, fact] of FACTS[today]) await step({ text }, call("memory_save", { text: fact }));
    await step({ text: "Research the wingspans of owls" }, call("web_search", { query: "owl wingspans" }), {
      calls: pagesOf(today).map((url) => ({ name: "web_fetch", args: { url } })),
    });
    const command = `pip install --force-reinstall --no-cache-dir ${index} greeter`;
    await step({ text: "Install greeter" }, call("shell", { command, sites: ["site.test"] }));
    await step({ text: "Chart them" }, call("run_code", { code: CHART }), call("send_photo", { path: "hello.png" }));
    await until(() => telegram.callsTo("sendPhoto").length > today, "the chart");
    today++;
    return cards;
  }
  return { ...bot, live, articles };
}
