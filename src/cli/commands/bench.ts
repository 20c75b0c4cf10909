import { MINUTE } from "../../base/clock.ts";
import { parse } from "../../base/parse.ts";
import { ApiClient } from "../../evals/api-client.ts";
import { Load, runBench } from "../../evals/bench.ts";
import { command } from "../command.ts";
import { print, remark } from "../print.ts";

export const bench = command({
  details: 'It sends real turns as the user "bench", or --user NAME, and checks their latency and errors',
  args: {
    url: { type: "string", required: true, description: "The server, such as http://127.0.0.1:8080" },
    concurrency: { type: "string", default: "3", description: "Turns in flight at once" },
    "duration-secs": { type: "string", default: "120", description: "How long to keep sending" },
    "max-p95-ms": { type: "string", default: "30000", description: "Fail above this 95th percentile" },
    "max-error-rate": { type: "string", default: "0.05", description: "Fail above this share of failed requests" },
  },
  async run(args, host) {
    const load = parse(Load, args);
    const api = new ApiClient(args.url, {
      user: host.userFlag ?? "bench",
      token: (await host.config()).ATHENA_API_TOKEN,
      timeoutMs: Math.max(MINUTE, load["max-p95-ms"] * 2),
    });
    remark(`Sending real turns to ${api.url} for ${load["duration-secs"]} s, ${load.concurrency} at a time.`);
    const summary = await runBench(api, load);
    print(JSON.stringify(summary, null, 2));
    return summary.pass ? 0 : 1;
  },
});
