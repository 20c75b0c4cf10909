import { expect, test } from "bun:test";
import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

test.skipIf(NO_BUBBLEWRAP)("a CSV sent by Telegram comes back as a chart", async () => {
  const telegram = fakeTelegram({ allow: [42] });
  const { model, spawn } = installation({ env: { ...SANDBOX_ENV, ...telegram.env } });
  model.script(
    ({ text }) =>
      call("run_code", {
        code: `import csv, matplotlib.pyplot as plt
rows = list(csv.DictReader(open("${/\/workspace\/inbox\/[^"]*?\.csv/.exec(text)[0]}")))
plt.bar([row["day"] for row in rows], [int(row["km"]) for row in rows])
plt.savefig("chart.png")
sum(int(row["km"]) for row in rows)`,
      }),
    ({ last }) => call("send_photo", { path: "chart.png", caption: `${/^\d+$/m.exec(last.content)[0]} km` }),
    "Here it is.",
  );
  spawn(["telegram"]);
  const chat = telegram.chat(42);
  const document = telegram.file(Buffer.from("day,km\nMon,5\nTue,8\n"), {
    file_name: "my runs.csv",
    mime_type: "text/csv",
  });
  chat.send({ document, caption: "Chart this." });
  const { photo, caption } = await until(() => chat.received.find((message) => message.photo), "the chart", 60_000);
  expect(caption).toBe("13 km");
  expect(await new Bun.Image(photo.bytes).metadata()).toMatchObject({ format: "png", width: 640, height: 480 });
});

test.skipIf(NO_BUBBLEWRAP)(
  "a file goes to an HTTP user as a download and to the REPL as a saved path, and no sandbox outlives a kill",
  async () => {
    const { model, serve, run } = installation({ env: SANDBOX_ENV });
    const mark = `2000.${process.pid}`;
    const script = () =>
      model.script(
        call("shell", { command: `echo hello > a.txt; sleep ${mark} &` }),
        call("send_file", { path: "a.txt" }),
      );
    script();
    const { stdout, stderr } = await run([], { input: "Send it.\n" });
    expect(await Bun.file(/Saved (\S+)/.exec(stdout + stderr)[1]).text()).toBe("hello\n");
    const server = await serve();
    script();
    const { body } = await server.api.say(await server.api.newSession(), "Send it.");
    expect(await (await server.api.raw("GET", body.files[0].url)).text()).toBe("hello\n");
    const isRunning = async () => (await Bun.$`ps -eo args`.text()).includes(`sleep ${mark}`);
    await until(isRunning);
    await server.kill();
    await until(async () => !(await isRunning()));
  },
);
