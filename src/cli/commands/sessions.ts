import { notFound } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { Session } from "../../store/sessions.ts";
import { command, group } from "../command.ts";
import type { Host } from "../host.ts";
import { print, printRows } from "../print.ts";

const NAME = { name: { type: "positional", required: true, description: "The session's name" } } as const;

export async function existingSession(host: Host, name: string): Promise<Session> {
  const session = (await host.store()).sessions.named(await host.user(), name);
  if (!session) throw notFound(`there is no session named "${name}"`);
  return session;
}

const list = command({
  summary: "List your sessions",
  async run(_args, host) {
    const all = (await host.store()).sessions.list(await host.user());
    printRows(all.map(({ name, messages }) => [name, `${messages} messages`]));
  },
});

const create = command({
  summary: "Create an empty session",
  args: NAME,
  async run({ name }, host) {
    const session = (await host.store()).sessions.create(await host.user(), name);
    printRows([[session.name, session.id]]);
  },
});

const rename = command({
  summary: "Rename a session",
  args: { ...NAME, to: { type: "positional", required: true, description: "Its new name" } },
  async run({ name, to }, host) {
    const { id } = await existingSession(host, name);
    printRows([[(await host.store()).sessions.rename(await host.user(), id, to).name, id]]);
  },
});

const remove = command({
  summary: "Stop a session's runs and delete it",
  args: NAME,
  async run({ name }, host) {
    const { deletion } = await host.app();
    const session = await existingSession(host, name);
    deletion.session(await host.user(), session.id);
    print(`Deleted "${session.name}" and its ${count(session.messages, "message")}.`);
  },
});

export const sessions = group({ list, new: create, rename, delete: remove }, "list");
