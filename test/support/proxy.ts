// A company's network: a proxy that alone knows where names lead, and a site with a certificate of its own authority.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Server } from "proxy-chain";
import { defer, tempDir } from "./cleanup.ts";

function loopback(_name, { all }, done) {
  process.nextTick(() => (all ? done(null, [{ address: "127.0.0.1", family: 4 }]) : done(null, "127.0.0.1", 4)));
}

/** Every name leads to loopback, and no address is followed. `seen` lists the hosts asked for. */
export async function companyProxy() {
  const seen = [];
  const proxy = new Server({
    host: "127.0.0.1",
    port: 0,
    prepareRequestFunction({ hostname, username, password }) {
      if (`${username}:${password}` !== "ann:proxy-password") return { requestAuthentication: true };
      seen.push(hostname);
      if (!hostname.endsWith(".test")) throw new Error("not a test's name");
      return { dnsLookup: loopback };
    },
  });
  await proxy.listen();
  defer(() => proxy.close(true));
  return { url: `http://ann:proxy-password@127.0.0.1:${proxy.port}`, seen };
}

/** An HTTPS server on loopback that goes by `name`. `authority` is the file that vouches for it. */
export function secureSite(name, fetch) {
  const [key, authority] = ["key.pem", "authority.pem"].map((file) => join(tempDir(), file));
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=${name}`;
  Bun.spawnSync([
    "openssl",
    ...request.split(" "),
    "-addext",
    `subjectAltName=DNS:${name}`,
    "-keyout",
    key,
    "-out",
    authority,
  ]);
  const tls = { key: readFileSync(key), cert: readFileSync(authority) };
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, tls, fetch });
  defer(() => void server.stop(true));
  return { url: `https://${name}:${server.port}`, authority };
}
