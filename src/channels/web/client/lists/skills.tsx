import type { VNode } from "preact";
import type { Summary } from "../../../../features/skills/library.ts";
import { moment } from "../format.ts";
import { Page } from "../ui/page.tsx";
import { type Entry, List } from "./list.tsx";

const ORIGINS = { owner: "From the owner's folder", github: "From GitHub", user: "Written in a chat" };

function entry({ name, description, origin, source, updated_at }: Summary): Entry {
  const path = `/skills/${encodeURIComponent(name)}`;
  const warning = "Its instructions and files are deleted.";
  return {
    key: `${origin}/${name}`,
    title: name,
    body: description,
    facts: [source ?? ORIGINS[origin], updated_at !== null && moment(updated_at)],
    actions: [origin !== "owner" && { icon: "trash", verb: "Remove", method: "DELETE", path, warning }],
  };
}

export function Skills(): VNode {
  return (
    <Page title="Skills">
      <List
        title="Installed"
        about="Instructions that are read when a request calls for them."
        path="/skills"
        entries={({ skills }: { skills: Summary[] }) => skills.map(entry)}
        empty={{
          icon: "book",
          title: "No skills yet",
          hint: "Give a skill's GitHub address in a chat, or ask for one to be written.",
        }}
      />
    </Page>
  );
}
