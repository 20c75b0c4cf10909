import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { dirname } from "node:path";
import { upgradable } from "./support.ts";

test("the binary alone, in an empty folder with an empty PATH, runs a turn and serves the app", async () => {
  const athena = upgradable({ PATH: "", ATHENA_HOME: undefined, ATHENA_SANDBOX: undefined });
  const cwd = dirname(athena.binary);
  expect(await athena.run(["default", "hello"], { cwd })).toMatchObject({ code: 0, stdout: "ok\n" });

  const { url } = await athena.serve({ args: ["start"], cwd });
  const page = await fetch(url);
  expect(page.headers.get("content-type")).toStartWith("text/html");
  const assets = [...(await page.text()).matchAll(/(?:src|href)="([^"]+\.(?:js|css)[^"]*)"/g)].map(
    ([, path]) => new URL(path, url),
  );
  expect(assets).not.toBeEmpty();
  for (const asset of assets) expect((await fetch(asset)).status).toBe(200);
  expect(readdirSync(cwd)).toEqual(["athena"]);
});
