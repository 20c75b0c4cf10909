// What a failed request means for the call that it carried.
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { OAuthError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { SECOND } from "../../base/clock.ts";
import { messageOf, systemCode } from "../../base/errors.ts";
import type { Entry } from "./entry.ts";

export interface Failure {
  /** `stale` and `refused` calls did not run, and a new connection may cure `stale`. A `lost` one may have run. */
  kind: "stale" | "refused" | "lost";
  reason: string;
  /** The reason quotes the server. */
  quotes?: boolean;
}

const TIMED_OUT: number = ErrorCode.RequestTimeout;

export function failureOf(error: unknown, { name, link, timeoutMs }: Entry): Failure {
  const status = (error instanceof StreamableHTTPError && error.code) || 0;
  if (error instanceof UnauthorizedError || error instanceof OAuthError || status === 401) {
    const hasKey = link.kind === "http" && Object.keys(link.headers).length > 0;
    const fix = `the owner must ${hasKey ? "check its headers, or " : ""}run \`athena mcp login ${name}\``;
    return { kind: "stale", reason: `it wants a sign-in; ${fix}` };
  }
  if (error instanceof McpError) {
    return error.code === TIMED_OUT
      ? { kind: "lost", reason: `it did not answer within ${timeoutMs / SECOND} s` }
      : { kind: "refused", reason: error.message, quotes: true };
  }
  if (systemCode(error) === "ConnectionRefused" || systemCode(error) === "ECONNREFUSED")
    return { kind: "stale", reason: "nothing answers at its address" };
  if (status < 400) return { kind: "lost", reason: messageOf(error), quotes: systemCode(error) === undefined };
  const reason = `it answered with status ${status}: ${messageOf(error).replace(/^.*?endpoint: /, "")}`;
  // An expired session should get 404. The reference server sends 400.
  if (status === 404 || status === 400) return { kind: "stale", reason, quotes: true };
  return { kind: status < 500 ? "refused" : "lost", reason, quotes: true };
}
