import type { VNode } from "preact";
import type { Fact } from "../../../../features/memory/facts/facts.ts";
import { moment } from "../format.ts";
import { Page } from "../ui/page.tsx";
import { type Entry, List } from "./list.tsx";

function entry({ id, text, source, created_at }: Fact): Entry {
  const warning = "No chat will be told this again.";
  return {
    key: id,
    title: text,
    facts: [moment(created_at), source && `from “${source}”`],
    actions: [{ icon: "trash", verb: "Forget", method: "DELETE", path: `/memory/${id}`, warning }],
  };
}

export function Memory(): VNode {
  return (
    <Page title="Memory">
      <List
        title="What is known about you"
        about="These facts go with you into every chat."
        path="/memory"
        entries={({ facts }: { facts: Fact[] }) => facts.map(entry)}
        empty={{
          icon: "mark",
          title: "Nothing remembered yet",
          hint: "Say “Remember that I am vegetarian” in any chat.",
        }}
      />
    </Page>
  );
}
