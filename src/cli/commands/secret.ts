import * as v from "valibot";
import { invalid, notFound } from "../../base/errors.ts";
import { parse } from "../../base/parse.ts";
import { describeSecret, SecretHosts, SecretName, SecretValue } from "../../sandbox/secrets/secret.ts";
import { sealSecret, Vault } from "../../sandbox/secrets/vault.ts";
import { command, group } from "../command.ts";
import { readPassphrase } from "../passphrase.ts";
import { print, printRows } from "../print.ts";

const name = { type: "positional", required: true, description: "Its variable, such as GITHUB_TOKEN" } as const;

const set = command({
  summary: "Store a secret of the owner's, or of --user. The value comes from a hidden prompt or standard input",
  args: { name, host: { type: "string", description: "The hosts that may receive it: HOST[:PORT],..." } },
  async run(args, host) {
    if (!args.host) throw invalid("name the hosts that may receive it, such as --host github.com,api.github.com");
    const given = { name: args.name, hosts: args.host.split(",") };
    const secret = parse(v.object({ name: SecretName, hosts: SecretHosts }), given);
    const [{ db }, user] = [await host.store(), await host.user()];
    const typed = { value: await readPassphrase(`The value of ${secret.name} (not shown): `) };
    const { value } = parse(v.object({ value: SecretValue }), typed);
    const sealed = await sealSecret((await host.config()).home, user.id, secret, value);
    db.transaction((tx) => new Vault(db).save(tx, user.id, { ...secret, saved_at: Date.now() }, sealed));
    print(`Stored ${describeSecret(secret)}.`);
  },
});

const list = command({
  summary: "List the names and hosts of the secrets, never their values",
  async run(_args, host) {
    const secrets = new Vault((await host.store()).db).list((await host.user()).id);
    const rows = secrets.map((saved) => [saved.name, saved.hosts.join(","), new Date(saved.saved_at).toISOString()]);
    printRows([["name", "hosts", "saved"], ...rows]);
  },
});

const remove = command({
  summary: "Remove a secret",
  args: { name },
  async run(args, host) {
    const [{ db }, user] = [await host.store(), await host.user()];
    if (!db.transaction((tx) => new Vault(db).remove(tx, user.id, args.name)))
      throw notFound("there is no secret of that name; `athena secret list` shows them");
    print(`Removed ${args.name}.`);
  },
});

export const secret = group({ set, list, remove }, "list");
