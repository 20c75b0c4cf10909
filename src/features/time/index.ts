import * as v from "valibot";
import { invalid } from "../../base/errors.ts";
import { described, line } from "../../base/fields.ts";
import { formatLocal, zoneNamed } from "../../base/time.ts";
import { defineTool } from "../../engine/tools/tool.ts";
import type { Tx } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import type { Feature } from "../feature.ts";
import { cue } from "./cue.ts";

interface Needs extends Pick<App, "store" | "clock"> {
  onZoneChange(tx: Tx, user: User): void;
}

function reading(at: number, timezone: string): object {
  return {
    datetime: formatLocal(at, timezone, "yyyy-MM-dd'T'HH:mm:ssxxx"),
    date: formatLocal(at, timezone, "yyyy-MM-dd"),
    weekday: formatLocal(at, timezone, "EEEE"),
    timezone,
    utc_offset: formatLocal(at, timezone, "xxx"),
  };
}

export function timeFeature({ store: { users }, clock, onZoneChange }: Needs): Feature {
  const now = defineTool({
    name: "now",
    description: "The user's current date, time and time zone.",
    schema: v.strictObject({}),
    effect: "read",
    offer: "always",
    run: (_args, { user }) => reading(clock.now(), users.zone(user)),
  });

  const setZone = defineTool({
    name: "timezone_set",
    description: "Set the user's time zone, when they say where they are now.",
    schema: v.strictObject({ timezone: described(line(64), "IANA name, such as Europe/London") }),
    effect: "store",
    chatOnly: true,
    run({ timezone }, { tx, user }) {
      const zone = zoneNamed(timezone.trim());
      if (!zone)
        throw invalid(
          `"${timezone}" is not a zone name like Europe/London. Offsets and abbreviations get daylight saving wrong; ask for a city.`,
        );
      const previous = users.zone(user);
      users.setZone(user, zone);
      onZoneChange(tx, user);
      return { previous_timezone: previous, now: reading(clock.now(), zone) };
    },
  });

  return { name: "time", summary: "set the user's time zone when they say where they are", cue, tools: [now, setZone] };
}
