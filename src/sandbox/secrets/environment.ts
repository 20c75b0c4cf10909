// What programs in a sandbox find in the place of its user's secrets.
import { TRUST_VARIABLES } from "../bubblewrap/layout.ts";
import { placeholderOf } from "./placeholders.ts";
import type { Secret } from "./secret.ts";

export const AUTHORITIES = "/run/secrets/authorities.pem";

/** Answers git with the placeholder of a secret for the host that it names. One with GIT in its name comes first. */
function gitHelper(secrets: readonly Secret[]): string {
  const rank = ({ name }: Secret): number => (name.includes("GIT") ? 0 : 1);
  const cases = secrets
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ name, hosts }) => {
      const patterns = hosts.flatMap((host) => [`"${host.replace(/:(443|80)$/, "")}"`, `"${host}":*`]);
      return `${patterns.join("|")}) printf 'username=x-access-token\\npassword=${placeholderOf(name)}\\n';;`;
    });
  return `!f() { [ "$1" = get ] || return 0; case $(sed -n 's/^host=//p') in ${cases.join(" ")} esac; }; f`;
}

export function environmentOf(secrets: readonly Secret[]): Record<string, string> {
  return {
    ...Object.fromEntries(TRUST_VARIABLES.split(" ").map((name) => [name, AUTHORITIES])),
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "credential.helper",
    GIT_CONFIG_VALUE_0: gitHelper(secrets),
    // git signs commits with this until it is given an address.
    EMAIL: "athena@localhost",
    // gh reads GITHUB_TOKEN only for github.com, and this for a company's own server.
    ...(secrets.some(({ name }) => name === "GITHUB_TOKEN") && { GH_ENTERPRISE_TOKEN: placeholderOf("GITHUB_TOKEN") }),
    ...Object.fromEntries(secrets.map(({ name }) => [name, placeholderOf(name)])),
  };
}
