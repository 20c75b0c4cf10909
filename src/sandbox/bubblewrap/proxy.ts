// A sandbox's only way to the internet. A redirect comes back through it as a new request.
import { isIP, type LookupFunction, type Socket } from "node:net";
import { RequestError, Server } from "proxy-chain";
import type { Destinations } from "../../base/destinations.ts";
import { messageOf } from "../../base/errors.ts";
import type { NetworkGuard } from "../sandbox.ts";

/** Each costs Athena two file descriptors. */
const MAX_CONNECTIONS = 256;

function answering(addresses: readonly string[]): LookupFunction {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_name, { all }, callback) =>
    process.nextTick(() => (all ? callback(null, found) : callback(null, found[0]?.address ?? "", found[0]?.family)));
}

export async function startProxy(socket: string, destinations: Destinations, guard?: NetworkGuard): Promise<Server> {
  const proxy = new Server({
    async prepareRequestFunction({ request, hostname, port, isHttp }) {
      if (!guard?.allows()) throw new RequestError("Athena: the network is closed for this session.\n", 403);
      const host = isIP(hostname) === 6 ? `[${hostname}]` : hostname;
      const route = await Promise.try(() =>
        destinations.route(new URL(`${isHttp ? "http" : "https"}://${host}:${port}`)),
      ).catch((error: unknown) => {
        throw new RequestError(`Athena: ${messageOf(error)}\n`, 403);
      });
      guard.onConnect();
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
  });
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(socket, resolve));
  return proxy;
}
