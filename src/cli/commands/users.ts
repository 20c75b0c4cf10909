import { DAY, systemClock } from "../../base/clock.ts";
import { invalid, notFound } from "../../base/errors.ts";
import { count, printable } from "../../base/text.ts";
import { CHANNEL } from "../../channels/telegram/address.ts";
import { GuestNames } from "../../channels/telegram/guests.ts";
import { INVITATION_MS, Pairing } from "../../channels/telegram/pairing.ts";
import type { Store } from "../../store/index.ts";
import { formatIdentity, parseIdentity, type User } from "../../store/users.ts";
import { type Command, command, group } from "../command.ts";
import type { Host } from "../host.ts";
import { print, printRows, remark } from "../print.ts";
import { configuredBot, printLink } from "./pair.ts";

const WHO = {
  who: { type: "positional", required: true, description: "A user's name, number or identity, such as telegram:42" },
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
  const labels = new Map(pairing.accounts().map(({ id, label }) => [`${CHANNEL}:${id}`, printable(label)]));
  const labelled = (identity: string): string =>
    labels.has(identity) ? `${identity} (${labels.get(identity)})` : identity;
  const rows = store.users
    .all()
    .map((user) => [
      user.id,
      user.isOwner ? "owner" : (new GuestNames(store).of(user) ?? "-"),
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
  const { store, deletion, config, features } = app;
  const pairing = new Pairing(store, systemClock);
  if (pairing.withdrawInvitation(who)) return print(`Withdrew the invitation for ${who}.`);
  const user = findUser(store, who);
  const accounts = store.users
    .identities(user)
    .filter((identity) => identity.transport === CHANNEL && (!user.isOwner || formatIdentity(identity) === who))
    .map(({ externalId }) => externalId);
  const listed = accounts.find((id) => config.ATHENA_TELEGRAM_USERS.includes(id));
  if (listed) throw invalid(`ATHENA_TELEGRAM_USERS would let ${listed} in again; take it out there and restart first`);
  if (user.isOwner && accounts.length === 0)
    throw invalid("the owner cannot be removed; to unpair a Telegram account, name it as telegram:ID");
  const sessions = store.sessions.list(user);
  if (!user.isOwner && !confirmed && sessions.some(({ messages }) => messages > 0)) {
    const loss = `${count(sessions.length, "session")} and everything else of theirs`;
    throw invalid(`removing ${who} deletes their ${loss}; add --yes to go ahead`);
  }
  if (!user.isOwner) await deletion.chats(sessions);
  store.db.transaction(() => {
    for (const id of accounts) {
      pairing.unpair(Number(id));
      store.outbox.discard({ channel: CHANNEL, address: id });
    }
    if (user.isOwner) return;
    for (const { id } of store.sessions.list(user)) deletion.session(user, id);
    store.users.delete(user);
  });
  if (!user.isOwner) await Promise.all(features.map(async (feature) => feature.onUserDeleted?.(user)));
  print(user.isOwner ? `Unpaired ${who}.` : `Removed ${who}.`);
  if (config.ATHENA_TELEGRAM_USERS.includes("*"))
    remark("warning: ATHENA_TELEGRAM_USERS is *, so anyone can come back");
}

export function users(host: Host): Command {
  const withUser = async (who: string, change: (store: Store, user: User) => string): Promise<void> => {
    const store = await host.store();
    print(store.db.transaction(() => change(store, findUser(store, who))));
  };
  const members = {
    list: command({ summary: "List users and open invitations", run: () => list(host) }),
    invite: command({
      summary: "Print a one-time link that lets a guest in, as a user of their own",
      args: NAME,
      async run({ name }) {
        const bot = await configuredBot(host);
        const code = new Pairing(await host.store(), systemClock).invite(name);
        await printLink(bot, code, `Send this link to ${name}. It works once, within ${INVITATION_MS / DAY} days.`);
      },
    }),
    remove: command({
      summary: "Delete a guest and their data, withdraw an invitation, or unpair an account of the owner's",
      args: { ...WHO, yes: { type: "boolean", description: "Go ahead even though they have messages" } },
      run: ({ who, yes }) => remove(host, who, yes === true),
    }),
    name: command({
      summary: "Give a guest a name, which they may then /link",
      args: { ...WHO, ...NAME },
      run: ({ who, name }) =>
        withUser(who, (store, user) => {
          new GuestNames(store).give(user, name);
          return `User ${user.id} is now called ${name}.`;
        }),
    }),
    grant: command({
      summary: "Let a guest use Claude Code",
      args: { ...WHO, ...GRANT },
      run: ({ who, what }) =>
        withUser(who, (store, user) => {
          if (what !== "claude-code") throw invalid(`only claude-code can be granted, not "${what}"`);
          store.users.grant(user, what);
          return `Granted ${what} to ${who}.`;
        }),
    }),
    revoke: command({
      summary: "Take a grant back",
      args: { ...WHO, ...GRANT },
      run: ({ who, what }) =>
        withUser(who, (store, user) => {
          if (!store.users.revokeGrant(user, what)) throw notFound(`${who} has no grant named ${what}`);
          return `Revoked ${what} from ${who}.`;
        }),
    }),
  };
  return group(members, "list");
}
