// One-time links that sign a browser in.
import { MINUTE, SECOND } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { hashSecret, randomSecret } from "../../base/random.ts";
import type { App } from "../../features/app.ts";
import type { SlashCommand } from "../../features/slash.ts";
import type { Tx } from "../../store/db.ts";
import { type User, userWithId } from "../../store/users.ts";

const LINK_MINUTES = 15;
const WHERE = "http-address";
const ANSWER_MS = 3 * SECOND;

export const LINK_TERMS = `It works once, within ${LINK_MINUTES} minutes. Whoever opens it is you, so keep it to yourself.`;

/** Lets the other processes ask where this one listens, which `--addr` may have decided. */
export function announceServer({ peers }: Pick<App, "peers">, url: string): void {
  peers.offer(WHERE, () => url);
}

export async function findServer({ peers, store }: Pick<App, "peers" | "store">): Promise<string> {
  const signal = AbortSignal.timeout(ANSWER_MS);
  const answers = store.processes.all().map(({ id }) => peers.ask(id, WHERE, null, signal));
  return Promise.any(answers).then(String, () => {
    throw new AthenaError("unavailable", "the web app is not running; `athena start` or `athena serve` runs it");
  });
}

/** Where a browser finds the server that listens at `serverUrl`. */
export function webAddress(config: App["config"], serverUrl: string): string {
  return config.ATHENA_PUBLIC_URL ?? serverUrl.replace(/\/\/(0\.0\.0\.0|\[::\]):/, "//localhost:");
}

/** The code is in the fragment, so no proxy logs it and no link preview uses it up. */
export function signInLink(
  { store: { db }, clock, config }: Pick<App, "store" | "clock" | "config">,
  user: User,
  serverUrl: string,
): string {
  const code = randomSecret();
  const now = clock.now();
  db.transaction((tx) => {
    tx.run("DELETE FROM login_codes WHERE expires_at <= ?", now);
    tx.run("INSERT INTO login_codes VALUES (?, ?, ?)", hashSecret(code), user.id, now + LINK_MINUTES * MINUTE);
  });
  return `${webAddress(config, serverUrl)}/#/login/${code}`;
}

/** Uses the code up, in the transaction that issues its token. */
export function redeem(tx: Tx, { clock }: Pick<App, "clock">, code: string): User | undefined {
  const [row] = tx.all<{ user_id: number }>(
    "DELETE FROM login_codes WHERE hash = ? AND expires_at > ? RETURNING user_id",
    hashSecret(code),
    clock.now(),
  );
  return row && userWithId(row.user_id);
}

export function isLocal(link: string): boolean {
  return /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/i.test(link);
}

export function webCommand(services: Pick<App, "peers" | "store" | "clock" | "config">): SlashCommand {
  return {
    name: "web",
    summary: "Get a link that signs you in to the web app",
    privateOnly: true,
    async run({ user, origin }) {
      // A token that could make another would outlive its own revocation.
      if (origin.transport === "http")
        throw new AthenaError("forbidden", "a sign-in link comes from `athena open`, or from /web in a messenger");
      const link = signInLink(services, user, await findServer(services));
      const reach = " It opens only on the machine that runs Athena, until ATHENA_PUBLIC_URL says how others reach it.";
      return { text: `${link}\n\n${LINK_TERMS}${isLocal(link) ? reach : ""}` };
    },
  };
}
