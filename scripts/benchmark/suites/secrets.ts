// curl in a sandbox of the compiled binary, against one TLS server on loopback: with a secret, and through a plain tunnel.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { VALUE, withSecret } from "../../../test/secrets/support.ts";
import { tempDir } from "../../../test/support/cleanup.ts";
import { secureSite } from "../../../test/support/proxy.ts";
import { median, residentMiB, type Suite } from "../measure.ts";

const REQUESTS = 40;
const MEGABYTE = new Uint8Array(1_000_000).fill(97);

async function answer(request: Request): Promise<Response> {
  let left = Number(new URL(request.url).searchParams.get("mb"));
  for await (const _chunk of request.body ?? []);
  const status = request.headers.get("authorization") === VALUE ? 200 : 202;
  if (left === 0) return new Response("hello", { status });
  const body = new ReadableStream({ pull: (stream) => (left-- > 0 ? stream.enqueue(MEGABYTE) : stream.close()) });
  return new Response(body, { status });
}

export const measure: Suite = async () => {
  const [site, unbound] = [secureSite("site.test", answer), secureSite("site.test", answer)];
  const authority = join(tempDir(), "both.pem");
  writeFileSync(authority, [site, unbound].map((one) => readFileSync(one.authority, "utf8")).join(""));
  const terms = { hosts: new URL(site.url).host, env: { ATHENA_TAINT: "off" } };
  const { shell, server } = await withSecret({ authority }, terms);
  const curl = `curl -sS -o /dev/null -H "Authorization: $TOKEN" -w '%{http_code} %{time_total}\\n'`;
  /** The median time of the answers with this status. */
  const msOf = (output: string, status: number): number => {
    const times = [...output.matchAll(new RegExp(`^${status} ([\\d.]+)$`, "gm"))].map(
      ([, time]) => Number(time) * 1000,
    );
    if (times.length === 0 || output.includes("curl:")) throw new Error(`curl failed: ${output}`);
    return median(times);
  };
  // In turns, so that whatever else the machine does slows both alike.
  const both = await shell(`for i in $(seq ${REQUESTS}); do ${curl} ${site.url}; ${curl} ${unbound.url}; done`);
  const [filled, plain] = [msOf(both, 200), msOf(both, 202)];

  const before = residentMiB(server.child.pid);
  const stream = async (command: string): Promise<{ growth: number; ms: number }> => {
    let peak = 0;
    const sampler = setInterval(() => (peak = Math.max(peak, residentMiB(server.child.pid))), 10);
    const ms = msOf(await shell(command).finally(() => clearInterval(sampler)), 200);
    return { growth: peak - before, ms };
  };
  const down = await stream(`${curl} ${site.url}?mb=300`);
  const slow = await stream(`${curl} --limit-rate 60M ${site.url}?mb=300`);
  const more = await stream(`${curl} ${site.url}?mb=900`);
  const up = await stream(`for i in 1 2 3; do head -c 100000000 /dev/zero | ${curl} -T - ${site.url}/up; done`);

  return [
    { name: "a request through a plain tunnel", value: plain, unit: "ms", note: "each on a new connection" },
    { name: "what a secret adds to it", value: filled - plain, unit: "ms", atMost: 10 },
    { name: "peak memory growth under a 300 MB download", value: down.growth, unit: "MiB", atMost: 100 },
    { name: "the same to a slow reader", value: slow.growth, unit: "MiB", atMost: 100 },
    { name: "the same under 900 MB more", value: more.growth, unit: "MiB", atMost: 100 },
    { name: "the same under 300 MB of uploads", value: up.growth, unit: "MiB", atMost: 100 },
    { name: "time for the 300 MB download", value: down.ms, unit: "ms" },
  ];
};
