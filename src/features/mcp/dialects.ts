// Other programs' words for the fields of a server's entry, turned into Athena's.
import { isRecord } from "../../base/parse.ts";

type Fields = Record<string, unknown>;

/** Cursor takes a whole command line as `command`, and Windows needs `cmd /c` before one. */
function commandOf({ command, args }: Fields): Fields {
  const rest: unknown = args ?? [];
  if (typeof command !== "string" || !Array.isArray(rest)) return {};
  const isLine = /^[\w.-]+ [^"'\\]+$/.test(command);
  const words: unknown[] = [...(isLine ? command.trim().split(/ +/) : [command]), ...rest];
  const isWrapped = /^cmd(\.exe)? \/[ck] /i.test(words.join(" "));
  const [program, ...others] = words.slice(isWrapped ? 2 : 0);
  return { command: program, args: others };
}

/** Gemini counts `timeout` in milliseconds and Cline in seconds. Nobody means under a second, or over a day. */
function secondsOf(timeout: unknown): number | undefined {
  if (typeof timeout !== "number" || timeout <= 0) return undefined;
  return Math.min(timeout >= 1000 ? timeout / 1000 : timeout, 86_400);
}

/** Cursor calls it `auth`, and writes its names in capitals. */
function oauthOf({ oauth, auth }: Fields): unknown {
  const given = oauth ?? (isRecord(auth) ? auth : undefined);
  if (!isRecord(given)) return given;
  const { CLIENT_ID: clientId, CLIENT_SECRET: clientSecret, scopes } = given;
  return { clientId, clientSecret, scope: Array.isArray(scopes) ? scopes.join(" ") : scopes, ...given };
}

export function inOwnWords(entry: Fields): Fields {
  const type = entry.type ?? (typeof entry.transport === "string" ? entry.transport : undefined);
  return {
    ...entry,
    ...commandOf(entry),
    type: type === "local" ? "stdio" : type,
    url: entry.httpUrl ?? entry.url ?? entry.serverUrl,
    excludeTools: entry.excludeTools ?? entry.disabledTools,
    timeoutSecs: entry.timeoutSecs ?? secondsOf(entry.timeout),
    oauth: oauthOf(entry),
  };
}
