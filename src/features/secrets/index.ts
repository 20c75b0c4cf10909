import * as v from "valibot";
import { AthenaError } from "../../base/errors.ts";
import { described } from "../../base/fields.ts";
import { cues } from "../../engine/tools/cues.ts";
import { defineTool, type Tool } from "../../engine/tools/tool.ts";
import type { Computers } from "../../sandbox/computers.ts";
import type { NoBackend } from "../../sandbox/sandbox.ts";
import type { Secrets } from "../../sandbox/secrets/index.ts";
import { describeSecret, type Secret, SecretHosts, SecretName } from "../../sandbox/secrets/secret.ts";
import type { App } from "../app.ts";
import type { Feature } from "../feature.ts";
import { Links } from "./links.ts";
import { secretRoutes } from "./routes.ts";

interface Needs extends Pick<App, "store" | "config" | "clock"> {
  /** Where the user's browser finds the web app. Throws if it is not running. */
  webAddress(): Promise<string>;
}

const cue = cues("api key*, access token*, my token*, credential*, secrets");

const USAGE =
  "In commands, $NAME is a placeholder that becomes the value in an authentication header to those hosts; git and gh use it by themselves. Name those that a call needs in its `secrets`.";

function promptFor(secrets: readonly Secret[]): string {
  return secrets.length > 0 ? `The user's secrets: ${secrets.map(describeSecret).join("; ")}. ${USAGE}` : "";
}

function requestTool({ store, webAddress }: Needs, { vault }: Secrets, links: Links): Tool {
  return defineTool({
    name: "secret_request",
    description:
      "Send the user a link on which to store an API key or token that a command needs. Never ask for the value in the chat.",
    schema: v.strictObject({
      name: described(SecretName, "Its variable, such as GITHUB_TOKEN"),
      hosts: described(SecretHosts, "The exact hosts that may receive it, such as github.com and api.github.com"),
      replace: v.nullish(described(v.boolean(), "The stored one no longer works")),
    }),
    effect: "external",
    chatOnly: true,
    async run({ replace, ...secret }, { user, tainted, notify }) {
      if (store.users.isGroup(user))
        throw new AthenaError("forbidden", "anyone in this group could open the link; ask in a private chat.");
      const stored = vault.list(user.id).find(({ name }) => name === secret.name);
      if (stored && !replace && secret.hosts.every((host) => stored.hosts.includes(host)))
        return `The user already has ${describeSecret(stored)}. ${USAGE}`;
      const link = `${await webAddress()}/#/secret/${links.add(user.id, secret)}`;
      const terms = [
        "The link works once, within an hour. The model never sees the value, so do not send it here.",
        stored && `It replaces your ${describeSecret(stored)}.`,
        tainted && "This chat has read text from outside, so check that these hosts are the service's own.",
      ];
      const asked = `Enter \`${secret.name}\` for \`${secret.hosts.join(", ")}\` here:`;
      notify(`${asked}\n${link}\n\n${terms.filter(Boolean).join(" ")}`);
      return `The user has been sent a link. You do not have it. End your turn; they will say when they are done. ${USAGE}`;
    },
  });
}

/** Secrets can be kept anywhere, but commands can use them only where Athena's proxy is the way out. */
export function secretsFeature(needs: Needs, secrets: Secrets, computers: Computers | NoBackend): Feature {
  const { vault } = secrets;
  const links = new Links(needs.store.db, needs.clock);
  const kept: Feature = {
    name: "secrets",
    summary: "ask the user for an API key",
    tools: [],
    routes: secretRoutes(needs, vault, links),
    export: (user) => ({ secrets: vault.list(user.id) }),
    close: () => secrets.close(),
  };
  if (!("backend" in computers && computers.backend.guardsNetwork)) return kept;
  return {
    ...kept,
    cue,
    tools: [requestTool(needs, secrets, links)],
    prompt: (user) => promptFor(vault.list(user.id)),
  };
}
