import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { post, send } from "../api.ts";
import { explain, moment } from "../format.ts";
import { Logo } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { type Entry, List } from "./list.tsx";

interface Secret {
  name: string;
  hosts: string[];
}

interface SavedSecret extends Secret {
  saved_at: number;
}

interface FormProps {
  save(field: (name: string) => string): Promise<unknown>;
  children?: ComponentChildren;
}

function SecretForm({ save, children }: FormProps): VNode {
  const [problem, setProblem] = useState("");
  const submit = (event: Event & { currentTarget: HTMLFormElement }): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget);
    const field = (name: string): string => {
      const given = fields.get(name);
      return typeof given === "string" ? given.trim() : "";
    };
    save(field).catch((error: unknown) => setProblem(explain(error)));
  };
  return (
    <form class="secret" onSubmit={submit}>
      {children}
      <label>
        Value <input name="value" type="password" autocomplete="off" required />
      </label>
      {problem && (
        <p class="error" role="alert">
          {problem}
        </p>
      )}
      <button type="submit" class="primary">
        Save
      </button>
    </form>
  );
}

function entryOf({ name, hosts, saved_at }: SavedSecret): Entry {
  const warning = "Commands can no longer use it. The service still accepts it until you revoke it there.";
  return {
    key: name,
    title: name,
    facts: [hosts.join(", "), `Saved ${moment(saved_at)}`],
    actions: [{ icon: "trash", verb: "Remove", method: "DELETE", path: `/secrets/${name}`, warning }],
  };
}

export function Secrets(): VNode {
  const [saves, setSaves] = useState(0);
  const save: FormProps["save"] = async (field) => {
    const hosts = field("hosts").match(/[^\s,]+/g) ?? [];
    await send("POST", "/secrets", { name: field("name"), hosts, value: field("value") });
    setSaves(saves + 1);
  };
  return (
    <Page title="Secrets" key={saves}>
      <List
        title="Your secrets"
        about="Commands can use these at their hosts, and do there whatever they allow. The model never sees a value."
        path="/secrets"
        entries={({ secrets }: { secrets: SavedSecret[] }) => secrets.map(entryOf)}
        empty={{ icon: "shield", title: "No secrets", hint: "Add an API key or a token below." }}
      />
      <section aria-label="Add a secret">
        <h2>Add a secret</h2>
        <SecretForm save={save}>
          <label>
            Name <input name="name" placeholder="GITHUB_TOKEN" autocapitalize="characters" required />
          </label>
          <label>
            Hosts <input name="hosts" placeholder="github.com, api.github.com" autocapitalize="none" required />
          </label>
        </SecretForm>
      </section>
    </Page>
  );
}

/** The page of a one-time link, which needs no sign-in. */
export function SecretLink({ code }: { code: string }): VNode {
  const [asked, setAsked] = useState<Secret>();
  const [ending, setEnding] = useState("");
  useEffect(() => {
    post<Secret>("/secret-links/read", { code }).then(setAsked, (error: unknown) => setEnding(explain(error)));
  }, [code]);
  const save: FormProps["save"] = async (field) => {
    await send("POST", "/secret-links/answer", { code, value: field("value") });
    setEnding("It is saved. Go back to the chat and say so.");
  };
  return (
    <main class="sign-in">
      <div class="card">
        <Logo />
        <h1>{asked?.name ?? "A secret"}</h1>
        {ending && <p role="status">{ending}</p>}
        {asked && !ending && (
          <SecretForm save={save}>
            <p>
              It will be sent to <strong>{asked.hosts.join(", ")}</strong> and nowhere else. The model chose these
              hosts, so go on only if they belong to the service that issued it.
            </p>
          </SecretForm>
        )}
      </div>
    </main>
  );
}
