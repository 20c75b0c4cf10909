import { DAY, systemClock } from "../../base/clock.ts";
import { invalid, notFound } from "../../base/errors.ts";
import { count, printable } from "../../base/text.ts";
import { GuestNames } from "../../channels/chat/guests.ts";
import { INVITATION_MS, Pairing } from "../../channels/chat/pairing.ts";
import type { Store } from "../../store/index.ts";
import { formatIdentity, parseIdentity, type User } from "../../store/users.ts";
import { command, group } from "../command.ts";
import type { Host } from "../host.ts";
import { print, printRows, remark } from "../print.ts";
import { configuredBots, printCode } from "./pair.ts";

const WHO = {
  who: { type: "positional", required: true, description: "A user's name, number or identity, as the list shows it" },
} as const;
const NAME = { name: { type: "positional", required: true, description: "What you call them" } } as const;
const GRANT = { what: { type: "positional", required: true, description: "claude-code" } } as const;

function findUser(store: Store, who: string): User {
  const user = who.includes(":")
    ? store.users.find(parseIdentity(who))
    : (new GuestNames(store).bearer(who) ?? store.users.all().find(({ id }) => String(id) === who));
  if (!user) throw notFound(`there is no user ${who}; \`athena users list\` shows them`);
  return user;
}

async function list(host: Host): Promise<void> {
  const store = await host.store();
  const pairing = new Pairing(store, systemClock);
  const labels = new Map(
    host.messengers.flatMap(({ name }) =>
      pairing.accounts(name).map(({ id, label }) => [`${name}:${id}`, printable(label)]),
    ),
  );
  const labelled = (identity: string): string =>
    labels.has(identity) ? `${identity} (${labels.get(identity)})` : identity;
  const nameOf = (user: User): string => {
    const group = store.users.groupName(user);
    if (group !== undefined) return `group ${printable(group)}`.trim();
    return user.isOwner ? "owner" : (new GuestNames(store).of(user) ?? "-");
  };
  const rows = store.users
    .all()
    .map((user) => [
      user.id,
      nameOf(user),
      store.users.identities(user).map(formatIdentity).map(labelled).join(", "),
      store.users.grants(user).join(", "),
    ]);
  const invited = pairing
    .invitations()
    .map(({ name, expiresAt }) => ["-", name, `invited until ${new Date(expiresAt).toISOString()}`, ""]);
  printRows([["id", "name", "identities", "grants"], ...rows, ...invited]);
}

async function remove(host: Host, who: string, confirmed: boolean): Promise<void> {
  const app = await host.app();
  const { store, deletion, config } = app;
  const pairing = new Pairing(store, systemClock);
  if (pairing.withdrawInvitation(who)) return print(`Withdrew the invitation for ${who}.`);
  const user = findUser(store, who);
  const named = store.users.identities(user).filter((identity) => !user.isOwner || formatIdentity(identity) === who);
  const accounts = host.messengers.flatMap(({ name, allowlist }) =>
    named.flatMap(({ transport, externalId: id }) => (transport === name ? { channel: name, id, allowlist } : [])),
  );
  for (const { id, allowlist } of accounts)
    if (config[allowlist].includes(id))
      throw invalid(`${allowlist} would let ${id} in again; take it out there and restart first`);
  if (user.isOwner && accounts.length === 0)
    throw invalid("the owner cannot be removed; to unpair an account, name it as `athena users list` shows it");
  const sessions = store.sessions.list(user);
  if (!user.isOwner && !confirmed && sessions.some(({ messages }) => messages > 0)) {
    const loss = `${count(sessions.length, "session")} and everything else of theirs`;
    throw invalid(`removing ${who} deletes their ${loss}; add --yes to go ahead`);
  }
  store.db.transaction((tx) => {
    for (const { channel, id } of accounts) {
      if (user.isOwner) pairing.unpair(tx, channel, id);
      store.outbox.discard({ channel, address: id });
    }
  });
  if (!user.isOwner) await deletion.user(user);
  print(user.isOwner ? `Unpaired ${who}.` : `Removed ${who}.`);
  for (const { allowlist } of host.messengers)
    if (config[allowlist].includes("*")) remark(`warning: ${allowlist} is *, so anyone can come back`);
}

async function withUser(host: Host, who: string, change: (store: Store, user: User) => string): Promise<void> {
  const store = await host.store();
  print(store.db.transaction(() => change(store, findUser(store, who))));
}

const members = {
  list: command({ summary: "List users and open invitations", run: (_args, host) => list(host) }),
  invite: command({
    summary: "Print a one-time link that lets a guest in, as a user of their own",
    args: NAME,
    async run({ name }, host) {
      const bots = await configuredBots(host);
      const code = new Pairing(await host.store(), systemClock).invite(name);
      const advice = `Send this to ${name}. It works once, within ${INVITATION_MS / DAY} days.`;
      for (const { messenger, bot } of bots) await printCode(messenger, bot, code, advice);
    },
  }),
  remove: command({
    summary: "Delete a guest and their data, withdraw an invitation, or unpair an account of the owner's",
    args: { ...WHO, yes: { type: "boolean", description: "Go ahead even though they have messages" } },
    run: ({ who, yes }, host) => remove(host, who, yes === true),
  }),
  name: command({
    summary: "Give a guest a name, which they may then /link",
    args: { ...WHO, ...NAME },
    run: ({ who, name }, host) =>
      withUser(host, who, (store, user) => {
        new GuestNames(store).give(user, name);
        return `User ${user.id} is now called ${name}.`;
      }),
  }),
  grant: command({
    summary: "Let a guest use Claude Code",
    args: { ...WHO, ...GRANT },
    run: ({ who, what }, host) =>
      withUser(host, who, (store, user) => {
        if (what !== "claude-code") throw invalid(`only claude-code can be granted, not "${what}"`);
        store.users.grant(user, what);
        return `Granted ${what} to ${who}.`;
      }),
  }),
  revoke: command({
    summary: "Take a grant back",
    args: { ...WHO, ...GRANT },
    run: ({ who, what }, host) =>
      withUser(host, who, (store, user) => {
        if (!store.users.revokeGrant(user, what)) throw notFound(`${who} has no grant named ${what}`);
        return `Revoked ${what} from ${who}.`;
      }),
  }),
};

export const users = group(members, "list");
