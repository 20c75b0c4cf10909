// Nobody reads a log, so what only the owner can mend is said in their chat.
import { DAY, pause, SECOND } from "../base/clock.ts";
import { messageOf } from "../base/errors.ts";
import type { App } from "../features/app.ts";
import { ModelError } from "../model/errors.ts";
import { explainStorage } from "../store/db.ts";
import { OWNER } from "../store/users.ts";
import { checkDisk, checkOutbox } from "./vitals.ts";

const LOOK_EVERY_MS = 15 * SECOND;

type Needs = Pick<App, "config" | "store" | "delivery" | "clock" | "log">;
type Kind = "backup" | "database" | "disk" | "outbox" | "key";

/**
 * Tells the owner once, however many processes find the trouble and however often they restart.
 * `undefined` says that it is over. It is news again only half a day later, so that one which comes and goes does not nag.
 */
export async function report(app: Needs, kind: Kind, trouble: string | undefined): Promise<void> {
  const { store, delivery, clock, log } = app;
  const setting = `trouble ${kind}`;
  try {
    const toldAt = store.settings.get(setting);
    if (trouble === undefined) {
      if (toldAt && Math.abs(clock.now() - Number(toldAt)) > DAY / 2)
        await store.db.commit(() => store.settings.set(setting, undefined));
      return;
    }
    if (!toldAt || kind === "backup") log.error(trouble);
    if (toldAt) return;
    await store.db.commit(() => {
      if (store.settings.get(setting)) return;
      store.settings.set(setting, String(clock.now()));
      delivery.post(store.sessions.current(OWNER), { text: trouble });
    });
  } catch (error) {
    log.error(`the owner cannot be told yet (${messageOf(error)}): ${trouble ?? "all is well again"}`);
  }
}

/** Why the provider turned down the newest turn, if that was the key or its credit. The owner's own turn has said so itself. */
function refusedKey({ store }: Needs): string | undefined {
  const last = store.db.get<{ error: string | null; userId: number }>(
    `SELECT error, user_id AS userId FROM runs JOIN sessions ON sessions.id = session_id
     WHERE error_kind = 'model' OR (status = 'ok' AND model_calls > 0) ORDER BY runs.rowid DESC LIMIT 1`,
  );
  if (!last || last.userId === OWNER.id) return undefined;
  const advice = (["key", "credit"] as const)
    .map((fault) => new ModelError(fault, "").advice)
    .find((words) => last.error?.startsWith(words));
  return advice && `Another user got no answer. ${advice}.`;
}

/** Returns a function that looks once. The outbox has to be stuck at two looks, since it is also old just after a start. */
export function troubleWatch(app: Needs): () => Promise<void> {
  let wasStuck = false;
  return async () => {
    const disk = checkDisk(app.config);
    await report(app, "disk", disk.fix && `The disk is nearly full, with ${disk.detail}. Please ${disk.fix}.`);
    const outbox = checkOutbox(app.store.db);
    const isStuck = outbox.status === "failed";
    if (wasStuck || !isStuck)
      await report(
        app,
        "outbox",
        outbox.fix && `Messages are not going out: ${outbox.detail}. If that lasts, ${outbox.fix}.`,
      );
    wasStuck = isStuck;
    await report(app, "key", refusedKey(app));
  };
}

export async function watchForTrouble(app: Needs, signal: AbortSignal): Promise<void> {
  const look = troubleWatch(app);
  for (await pause(LOOK_EVERY_MS, signal); !signal.aborted; await pause(LOOK_EVERY_MS, signal))
    await report(app, "database", await look().then(() => undefined, unreadable));
}

function unreadable(error: unknown): string {
  return `Athena cannot read its own state: ${messageOf(explainStorage(error))}. Run \`athena doctor\`.`;
}
