import type { App } from "../../features/app.ts";
import type { User } from "../../store/users.ts";
import type { Spending } from "./shapes.ts";

/** The ledger by the user's own calendar days, oldest first. */
export function spending(
  { store, clock, budget }: Pick<App, "store" | "clock" | "budget">,
  user: User,
  dayCount: number,
): Spending {
  const zone = store.users.zone(user);
  const today = Temporal.Instant.fromEpochMilliseconds(clock.now()).toZonedDateTimeISO(zone).toPlainDate();
  const startOf = (date: Temporal.PlainDate): number => date.toZonedDateTime(zone).epochMilliseconds;
  const days = Array.from({ length: dayCount }, (_, index) => {
    const date = today.subtract({ days: dayCount - 1 - index });
    const models = store.spend.byModel(user.id, startOf(date), startOf(date.add({ days: 1 })));
    return { date: date.toString(), models };
  });
  const { limit, spent } = budget.standing(user).user;
  return { budget_usd: limit, last_24h_usd: spent, last_24h_estimated: store.spend.hasEstimates(user.id), days };
}
