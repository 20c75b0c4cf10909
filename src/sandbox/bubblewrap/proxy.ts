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
    async prepareRequestFunction({ hostname, port }) {
      if (!guard?.allows()) throw new RequestError("Athena: the network is closed for this session.\n", 403);
      const addresses = await destinations.addresses(hostname, port).catch((error: unknown) => {
        throw new RequestError(`Athena: ${messageOf(error)}\n`, 403);
      });
      guard.onConnect();
      // oxlint-disable-next-line typescript/consistent-type-assertions -- it is only handed to net.connect, which takes a LookupFunction
      return { dnsLookup: answering(addresses) as typeof import("node:dns").lookup };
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
