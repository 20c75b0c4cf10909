// The one place where a request becomes a user.
import { AthenaError, invalid } from "../../base/errors.ts";
import { hashSecret } from "../../base/random.ts";
import type { App } from "../../features/app.ts";
import { OWNER, type User } from "../../store/users.ts";
import { cookieToken, otherOrigin, provenance } from "./browser.ts";

const USER_HEADER = "X-Athena-User";

function unauthorized(): AthenaError {
  return new AthenaError(
    "unauthorized",
    `send "Authorization: Bearer TOKEN" with a token from \`athena token new\`, or set ATHENA_AUTH=proxy to trust ${USER_HEADER} behind an authenticating proxy`,
  );
}

export function authenticator({ config, store }: Pick<App, "config" | "store">): (request: Request) => User {
  // Comparing hashes leaks nothing of the token through timing.
  const operatorHash = config.ATHENA_API_TOKEN && hashSecret(config.ATHENA_API_TOKEN);
  const namedUser = (name: string | null): User => {
    if (!name || !/^[ -~]{1,256}$/.test(name))
      throw invalid(`${USER_HEADER} must name a user in 1 to 256 ASCII characters`);
    return store.users.findOrCreate({ transport: "http", externalId: name });
  };
  const holder = (token: string): User => {
    const user = store.tokens.userOf(token);
    if (!user) throw unauthorized();
    return user;
  };
  return (request) => {
    const { headers } = request;
    const name = headers.get(USER_HEADER);
    const token = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
    const behindProxy = config.ATHENA_AUTH === "proxy";
    if (behindProxy && name !== null) {
      // The proxy names the user on every request of their browser, even one that another site's page made.
      if (provenance(request, config) === "foreign") throw otherOrigin();
      return namedUser(name);
    }
    if (token !== undefined) {
      if (hashSecret(token) !== operatorHash) return holder(token);
      return name === null ? OWNER : namedUser(name);
    }
    const cookie = cookieToken(request);
    if (cookie === undefined) {
      if (behindProxy) return namedUser(null);
      throw unauthorized();
    }
    if (provenance(request, config) !== "own") throw otherOrigin();
    return holder(cookie);
  };
}
