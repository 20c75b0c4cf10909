import type { VNode } from "preact";
import type { Token } from "../../../http/shapes.ts";
import { moment } from "../format.ts";
import { Page } from "../ui/page.tsx";
import { type Entry, List } from "./list.tsx";

interface SavedSignIn {
  site: string;
  saved_at: number;
}

function siteEntry({ site, saved_at }: SavedSignIn): Entry {
  const path = `/sign-ins/${encodeURIComponent(site)}`;
  const warning = "The agent's browser will no longer be signed in there.";
  return {
    key: site,
    title: site,
    facts: [`Saved ${moment(saved_at)}`],
    actions: [{ icon: "trash", verb: "Forget", method: "DELETE", path, warning }],
  };
}

function tokenEntry({ id, label, created_at, current }: Token): Entry {
  const warning = "Whatever uses it is signed out at once.";
  return {
    key: id,
    title: label || `Token ${id}`,
    badge: current ? { text: "This browser", tone: "active" } : undefined,
    facts: [`Since ${moment(created_at)}`],
    actions: [{ icon: "trash", verb: "Revoke", method: "DELETE", path: `/tokens/${id}`, warning }],
  };
}

export function SignIns(): VNode {
  return (
    <Page title="Sign-ins">
      <List
        title="Saved sites"
        about="Where the agent's browser is signed in as you."
        path="/sign-ins"
        entries={({ sign_ins }: { sign_ins: SavedSignIn[] }) => sign_ins.map(siteEntry)}
        empty={{
          icon: "key",
          title: "No saved sign-ins",
          hint: "When a site asks for one, you get a link to sign in yourself.",
        }}
      />
      <List
        title="Your devices and tokens"
        about="Everything that can talk to Athena as you over HTTP."
        path="/tokens"
        entries={({ tokens }: { tokens: Token[] }) => tokens.map(tokenEntry)}
        empty={{ icon: "shield", title: "No tokens", hint: "Run “athena token new” to make one." }}
      />
    </Page>
  );
}
