// What a failed request means for the call that it carried.
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { OAuthError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { ErrorCode, LATEST_PROTOCOL_VERSION, McpError } from "@modelcontextprotocol/sdk/types.js";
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

/** The reason, if a handshake failed because the two sides share no revision of the protocol. */
export function refusedRevision(error: unknown): string | undefined {
  const said = messageOf(error).replace(/^.*?endpoint: /, "");
  if (!/protocol[ _-]?(version|revision)/i.test(said)) return undefined;
  return `it does not speak Athena's revision of MCP, ${LATEST_PROTOCOL_VERSION}, so one of the two needs an upgrade (${said})`;
}

export function failureOf(error: unknown, { name, link, timeoutMs }: Entry): Failure {
  const status = ((error instanceof StreamableHTTPError || error instanceof SseError) && error.code) || 0;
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
