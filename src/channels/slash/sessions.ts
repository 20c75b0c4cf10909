import { invalid, notFound } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { App } from "../../features/app.ts";
import type { SlashCommand } from "../../features/slash.ts";
import { DEFAULT_SESSION, type Session } from "../../store/sessions.ts";
import type { User } from "../../store/users.ts";

const LISTED = 40;
const BUTTONS = 8;

export function sessionCommands({ store: { sessions } }: Pick<App, "store">): SlashCommand[] {
  const freeName = (user: User): string => {
    let number = sessions.list(user).length + 1;
    while (sessions.named(user, `chat-${number}`)) number++;
    return `chat-${number}`;
  };
  const find = (user: User, nameOrId: string): Session => {
    if (nameOrId === DEFAULT_SESSION) return sessions.open(user, DEFAULT_SESSION);
    const byId = sessions.find(nameOrId);
    const session =
      sessions.named(user, nameOrId) ?? (byId?.userId === user.id && byId.kind === "chat" ? byId : undefined);
    if (!session) throw notFound(`you have no session named "${nameOrId}"; /sessions lists them, and /new makes one`);
    return session;
  };
  return [
    {
      name: "new",
      usage: "[NAME]",
      summary: "Start a new session",
      run({ user, args }) {
        const session = sessions.create(user, args || freeName(user));
        sessions.select(session);
        return { text: `Started the session "${session.name}".`, switchTo: session };
      },
    },
    {
      name: "sessions",
      summary: "List your sessions",
      run({ user, session: current }) {
        const all = sessions.list(user).sort((a, b) => b.updatedAt - a.updatedAt);
        const lines = all
          .slice(0, LISTED)
          .map(({ id, name, messages }) => `${id === current.id ? "*" : "-"} ${name} (${count(messages, "message")})`);
        if (all.length > LISTED) lines.push(`…and ${all.length - LISTED} older ones`);
        const others = all.filter(({ id }) => id !== current.id).slice(0, BUTTONS);
        return {
          text: lines.join("\n"),
          buttons: others.map(({ id, name }) => ({ label: name, command: `/switch ${id}` })),
        };
      },
    },
    {
      name: "switch",
      usage: "NAME",
      summary: "Go to another session",
      run({ user, args }) {
        if (!args) throw invalid("say which session: /switch NAME");
        const session = find(user, args);
        sessions.select(session);
        return { text: `Now in "${session.name}" (${count(session.messages, "message")}).`, switchTo: session };
      },
    },
  ];
}
