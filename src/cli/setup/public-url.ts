import { SECOND } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { parseAddress } from "../../channels/http/address.ts";
import type { Config } from "../../config.ts";
import { print } from "../print.ts";
import { question } from "../terminal/question.ts";
import type { Topic } from "./topic.ts";

/** A running Athena answers for a name that it has not been told of yet with the second. */
const ATHENA_ANSWER = /^\{"status":"ok"\}$|"forbidden_host"/;

/** Answers in Athena's place for a moment. Undefined if the port is taken, as it is when Athena runs. */
function standIn(address: { hostname: string; port: number }, answer: string): Bun.Server<undefined> | undefined {
  try {
    return Bun.serve({ ...address, reusePort: false, fetch: () => new Response(answer) });
  } catch {
    return undefined;
  }
}

async function check({ ATHENA_ADDR, ATHENA_PUBLIC_URL }: Config): Promise<undefined> {
  const proof = crypto.randomUUID();
  using server = standIn(parseAddress(ATHENA_ADDR), proof);
  let why = "something else answers there";
  try {
    // A proxy may have to fetch its certificate first.
    const response = await fetch(`${ATHENA_PUBLIC_URL}/health`, { signal: AbortSignal.timeout(30 * SECOND) });
    const answer = await response.text();
    if (server ? answer === proof : ATHENA_ANSWER.test(answer)) return;
  } catch (error) {
    why = messageOf(error);
  }
  throw new AthenaError("unavailable", `${ATHENA_PUBLIC_URL} does not lead to Athena's ${ATHENA_ADDR} (${why})`);
}

export const publicUrlTopic: Topic = {
  name: "Address",
  names: ["ATHENA_PUBLIC_URL"],
  isSet: (config) => config.ATHENA_PUBLIC_URL !== undefined,
  async ask({ ATHENA_ADDR }) {
    print(`\nFor the web app and sign-in links, a phone needs an address that leads to ${ATHENA_ADDR}.`);
    const typed = await question("That address (Enter skips): ");
    return { ATHENA_PUBLIC_URL: typed === "" || typed.includes("://") ? typed : `https://${typed}` };
  },
  describe: (config) => `${config.ATHENA_PUBLIC_URL}`,
  check,
};
