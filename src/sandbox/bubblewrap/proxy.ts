// A sandbox's only way to the internet. A redirect comes back through it as a new request.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isIP, type LookupFunction, type Socket } from "node:net";
import { RequestError, Server } from "proxy-chain";
import { SECOND } from "../../base/clock.ts";
import type { Destinations } from "../../base/destinations.ts";
import { messageOf } from "../../base/errors.ts";
import { siteOf } from "../../base/reach.ts";
import type { NetworkGuard, Takeover } from "../sandbox.ts";

/** Each costs Athena two file descriptors. */
const MAX_CONNECTIONS = 256;
/** A connection outlives a revoked or lapsed consent by this long at most. */
const RECHECK_MS = 2 * SECOND;

export interface SandboxProxy {
  /** Cuts the connections that the guard no longer allows. */
  cutRefused(): void;
  close(): void;
}

export function answering(addresses: readonly string[]): LookupFunction {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_name, { all }, callback) =>
    process.nextTick(() => (all ? callback(null, found) : callback(null, found[0]?.address ?? "", found[0]?.family)));
}

function nameHost({ rawHeaders }: IncomingMessage, { host }: URL): void {
  for (let at = 0; at < rawHeaders.length; at += 2)
    if (rawHeaders[at]?.toLowerCase() === "host") rawHeaders[at + 1] = host;
}

export async function startProxy(
  socket: string,
  destinations: Destinations,
  guard?: NetworkGuard,
): Promise<SandboxProxy> {
  const targets = new Map<Socket, URL>();
  const handOvers = new WeakMap<IncomingMessage, (takeover: Takeover) => void>();
  const proxy = new Server({
    async prepareRequestFunction({ request, hostname, port, isHttp }) {
      const host = isIP(hostname) === 6 ? `[${hostname}]` : hostname;
      const target = URL.parse(`${isHttp ? "http" : "https"}://${host}:${port}`);
      if (!target) throw new RequestError("Athena: that is not a host's name.\n", 403);
      if (!guard?.allows(target)) {
        guard?.onRefused?.(target);
        throw new RequestError(`Athena: the network is closed to ${siteOf(target)} for this session.\n`, 403);
      }
      if (!request.socket.destroyed) targets.set(request.socket, target);
      const route = await destinations.route(target).catch((error: unknown) => {
        throw new RequestError(`Athena: ${messageOf(error)}\n`, 403);
      });
      guard.onConnect();
      const takeover = await guard.takeOver?.(target, route);
      if (takeover) {
        handOvers.get(request)?.(takeover);
        // proxy-chain would answer the request too, if this ever settled.
        return new Promise<never>(() => {});
      }
      // A server that hosts many sites goes by this header, whichever name was checked.
      if (isHttp) nameHost(request, target);
      if ("proxy" in route) {
        // The next proxy gets the spelling that was checked, since it may read an odd one as another host.
        request.url = isHttp ? new URL(request.url ?? "").href : `${host}:${port}`;
        return { upstreamProxyUrl: route.proxy };
      }
      // oxlint-disable-next-line typescript/consistent-type-assertions -- it is only handed to net.connect, which takes a LookupFunction
      return { dnsLookup: answering(route.addresses) as typeof import("node:dns").lookup };
    },
  });
  const { server } = proxy;
  server.prependListener("connection", (connection: Socket) => {
    // proxy-chain drops a connection that has no remote address, as those of a unix socket do not.
    if (proxy.connections.size < MAX_CONNECTIONS)
      Object.defineProperty(connection, "remoteAddress", { value: "sandbox" });
    connection.once("close", () => targets.delete(connection));
  });
  server.prependListener("request", (request: IncomingMessage, response: ServerResponse) =>
    handOvers.set(request, (takeover) => takeover.request(request, response)),
  );
  server.prependListener("connect", (request: IncomingMessage, connection: Socket, head: Buffer) =>
    handOvers.set(request, (takeover) => {
      connection.unshift(head);
      connection.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      takeover.tunnel(connection);
    }),
  );
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(socket, resolve));
  const cutRefused = (): void => {
    for (const [connection, target] of targets) if (!guard?.allows(target)) connection.destroy();
  };
  // A guard that cannot answer allows nothing.
  const timer = setInterval(
    () => void Promise.try(cutRefused).catch(() => proxy.closeConnections()),
    RECHECK_MS,
  ).unref();
  return {
    cutRefused,
    close() {
      clearInterval(timer);
      proxy.closeConnections();
      server.close();
    },
  };
}
