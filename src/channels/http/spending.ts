import type { App } from "../../features/app.ts";
import type { User } from "../../store/users.ts";
import type { Charged, Spending } from "./shapes.ts";

/** The ledger by the user's own calendar days, oldest first. */
export async function spending(
  { store, clock, budget }: Pick<App, "store" | "clock" | "budget">,
  user: User,
  dayCount: number,
): Promise<Spending> {
  const zone = store.users.zone(user);
  const today = Temporal.Instant.fromEpochMilliseconds(clock.now()).toZonedDateTimeISO(zone).toPlainDate();
  const days: Spending["days"] = [];
  for (let ago = dayCount - 1; ago >= 0; ago--) {
    const date = today.subtract({ days: ago });
    const models = store.db.all<Charged>(
      `SELECT model, total(charged_usd) AS usd, total(charged_usd) FILTER (WHERE cost_usd IS NULL) AS estimated_usd
       FROM spend WHERE at >= ? AND at < ? AND user_id = ? GROUP BY model`,
      date.toZonedDateTime(zone).epochMilliseconds,
      date.add({ days: 1 }).toZonedDateTime(zone).epochMilliseconds,
      user.id,
    );
    days.push({ date: date.toString(), models });
    // A year of a busy ledger must not hold up the turns.
    await new Promise(setImmediate);
  }
  const { limit, spent } = budget.standing(user).user;
  return { budget_usd: limit, last_24h_usd: spent, last_24h_estimated: store.spend.hasEstimates(user.id), days };
}
