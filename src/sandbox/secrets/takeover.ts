// Ends a sandbox's connection at the proxy, so that its requests can be read. Each has a connection of its own to the host.
import http from "node:http";
import https from "node:https";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import type { Route } from "../../base/destinations.ts";
import { portOf } from "../../base/network.ts";
import { isPublic } from "../../base/public-address.ts";
import { answering } from "../bubblewrap/proxy.ts";
import type { Takeover } from "../sandbox.ts";
import type { Credential } from "./placeholders.ts";
import { relay, type Upstream } from "./relay.ts";

/** The first byte of a TLS handshake. */
const HANDSHAKE = 0x16;
/** One for all connections to hosts, since each new one would read every authority again. */
const AS_CLIENT = createSecureContext();

/** `credentials` is asked for each request, since a connection can outlast a call or a secret. */
export function takeover(
  target: URL,
  route: Route,
  secureContext: SecureContext,
  credentials: () => Promise<Credential[]>,
): Takeover {
  // A route leads to a private address only if the operator has allowed the host.
  const isPrivate = "addresses" in route && !route.addresses.some((address) => isPublic(address));
  const way =
    "proxy" in route
      ? { proxyEnv: { HTTP_PROXY: route.proxy, HTTPS_PROXY: route.proxy } }
      : { lookup: answering(route.addresses) };
  const upstreamOf = (isSecure: boolean): Upstream => ({
    origin: new URL(`${isSecure ? "https" : "http"}://${target.hostname}:${portOf(target)}`),
    agent: new (isSecure ? https : http).Agent({ ...way, keepAlive: true, secureContext: AS_CLIENT }),
    credentials: isSecure || isPrivate ? credentials : async () => [],
  });
  return {
    request(request, response) {
      const upstream = upstreamOf(false);
      const { pathname, search } = new URL(request.url ?? "", target);
      request.url = pathname + search;
      void relay(request, response, upstream).then(() => upstream.agent.destroy());
    },
    tunnel(socket) {
      // Node tunnels plain HTTP too, so only the first byte tells which it is.
      socket.once("readable", () => {
        const first: Buffer | null = socket.read();
        if (!first) return void socket.destroy();
        socket.unshift(first);
        const isSecure = first[0] === HANDSHAKE;
        const upstream = upstreamOf(isSecure);
        const inner = isSecure ? new TLSSocket(socket, { isServer: true, secureContext }) : socket;
        socket.once("close", () => upstream.agent.destroy());
        http.createServer((request, response) => void relay(request, response, upstream)).emit("connection", inner);
      });
    },
  };
}
