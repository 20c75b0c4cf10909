// The pure check alone: nothing here resolves a name or opens a connection.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Destinations } from "../../src/base/destinations.ts";
import { isPublic } from "../../src/base/public-address.ts";

const PUBLIC = "172.32.0.7";
const destinations = (allowed = [], resolve = async () => [PUBLIC], internet = true) =>
  new Destinations({ ATHENA_SANDBOX_ALLOWED_HOSTS: allowed, ATHENA_SANDBOX_INTERNET: internet }, resolve);

test("loopback, private, link-local, tailnet and reserved addresses are not public, in any spelling", () => {
  const v4 =
    "0.0.0.0 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.7 100.64.0.1 100.127.255.255 192.0.0.1 198.19.0.1 203.0.113.7 224.0.0.1 240.0.0.1 255.255.255.255";
  const v6 =
    ":: ::1 ::10.0.0.1 fe80::1 fec0::1 fd7a:115c:a1e0::1 ff02::1 64:ff9b::a00:1 2002:a00:1:: 2001:0:1::1 ::ffff:7f00:1 ::a00:1 ::ffff:0:a00:1 64:ff9b:1::1 100::1 2001:db8::1";
  const closed = [
    ...v4.split(" ").flatMap((address) => [address, `::ffff:${address}`]),
    ...v6.split(" "),
    "not-an-address",
  ];
  expect(closed.filter((address) => isPublic(address, []))).toEqual([]);
  const open = [PUBLIC, "172.32.0.1", "100.63.255.255", "100.128.0.0", "2001:db9::1"];
  expect(open.filter((address) => isPublic(address, []))).toEqual(open);
  expect(isPublic(PUBLIC, [PUBLIC])).toBe(false);
});

test("a name is refused if any of its addresses is private", async () => {
  expect(await destinations().addresses("a.test", 443)).toEqual([PUBLIC]);
  await expect(destinations([], async () => [PUBLIC, "10.0.0.1"]).addresses("a.test", 443)).rejects.toThrow("private");
  await expect(destinations().addresses("[::1]", 443)).rejects.toThrow("private");
  await expect(destinations([], async () => []).addresses("a.test", 443)).rejects.toThrow("no address");
});

test("the operator's hosts are let through, by exact name and port", async () => {
  const allowing = destinations(["NAS.home:8443", "wiki.home=192.168.1.9"], async () => ["10.0.0.2"]);
  expect(await allowing.addresses("nas.home.", 8443)).toEqual(["10.0.0.2"]);
  expect(await allowing.addresses("wiki.home", 80)).toEqual(["192.168.1.9"]);
  await expect(allowing.addresses("nas.home", 22)).rejects.toThrow("private");
  await expect(allowing.addresses("x.nas.home", 8443)).rejects.toThrow("private");
});

test("with the internet off, no other name is even resolved", async () => {
  const resolved = [];
  await expect(destinations([], async (name) => [resolved.push(name)], false).addresses("a.test", 80)).rejects.toThrow(
    "not among",
  );
  expect(resolved).toEqual([]);
});

test("an entry is read or refused by name", () =>
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom("a", ".", "1", ":", "=", "[", "]", "/", "*") }), (entry) => {
      try {
        destinations([entry]);
        expect(entry).not.toMatch(/[/*]/);
      } catch (error) {
        expect(error.message).toStartWith("ATHENA_SANDBOX_ALLOWED_HOSTS:");
      }
    }),
    { seed: 6 },
  ));
