import { isIP } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";

/** The only part of IPv6 that is handed out for the internet. */
const GLOBAL_V6 = ipaddr.IPv6.parseCIDR("2000::/3");

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
}

/** False for this host and for every special range: private, tailnet, link-local, reserved, or IPv4 wrapped in IPv6. */
export function isPublic(address: string, own: readonly string[] = ownAddresses()): boolean {
  if (!isIP(address) || !ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  if (parsed instanceof ipaddr.IPv6 && !parsed.match(GLOBAL_V6)) return false;
  return (
    parsed.range() === "unicast" &&
    !own.some((mine) => Bun.deepEquals(ipaddr.parse(mine).toByteArray(), parsed.toByteArray()))
  );
}
