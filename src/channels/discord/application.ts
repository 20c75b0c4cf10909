// How the bot is set up at Discord, and what its owner still has to do there.
import { Api, type BotSettings } from "./api.ts";
import { Application, Servers, User } from "./payloads.ts";

const SERVERS_AND_MESSAGES = (1 << 0) | (1 << 9) | (1 << 12);
const MESSAGE_CONTENT = 1 << 15;
/** The application's flags that say that it may ask for message content. */
const MAY_READ_CONTENT = (1 << 18) | (1 << 19);

const ADMINISTRATOR = 1n << 3n;
const PERMISSIONS = Object.entries({
  "View Channels": 1n << 10n,
  "Send Messages": 1n << 11n,
  "Attach Files": 1n << 15n,
  "Read Message History": 1n << 16n,
  "Send Messages in Threads": 1n << 38n,
});

export const TURN_ON_CONTENT = "Turn on Message Content Intent on the Developer Portal's Bot page and restart the bot";

/** Discord closes a connection that asks for more than the application is allowed. */
export function intentsOf({ flags }: Application): number {
  return SERVERS_AND_MESSAGES | (flags & MAY_READ_CONTENT ? MESSAGE_CONTENT : 0);
}

export async function botName(settings: BotSettings): Promise<string> {
  return (await new Api(settings).get(User, "/users/@me")).username;
}

/** Whatever keeps the bot from hearing or answering, apart from its token. */
export async function stepsLeft(api: Api): Promise<string | undefined> {
  const [application, servers] = await Promise.all([
    api.get(Application, "/applications/@me"),
    api.get(Servers, "/users/@me/guilds"),
  ]);
  const steps = servers.flatMap(({ name, permissions }) => {
    const granted = BigInt(permissions);
    const lacking = PERMISSIONS.filter(([, bit]) => !(granted & (bit | ADMINISTRATOR))).map(([title]) => title);
    return lacking.length > 0 ? `In ${JSON.stringify(name)}, give the bot's role ${lacking.join(", ")}` : [];
  });
  if (!(application.flags & MAY_READ_CONTENT))
    steps.push(`${TURN_ON_CONTENT}, or it can read a server's messages only where they mention it`);
  if (servers.length === 0) {
    const all = PERMISSIONS.reduce((sum, [, bit]) => sum | bit, 0n);
    const link = `https://discord.com/oauth2/authorize?client_id=${application.id}&scope=bot&permissions=${all}`;
    steps.push(`Add the bot to a server of yours, so that you can write to it: ${link}`);
  }
  return steps.join(". ") || undefined;
}

export function advice(settings: BotSettings): Promise<string | undefined> {
  return stepsLeft(new Api(settings));
}
