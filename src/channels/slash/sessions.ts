import { invalid, notFound } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { App } from "../../features/app.ts";
import type { SlashCommand } from "../../features/slash.ts";
import type { Address, Origin } from "../../store/inbox.ts";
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
  /** A topic or thread moves by itself, and only among its own sessions. */
  const threadAt = ({ replyTo }: Origin): Address | undefined =>
    replyTo && sessions.at(replyTo) ? replyTo : undefined;
  const enter = (session: Session, thread?: Address): void =>
    thread ? sessions.bind(session, thread) : sessions.select(session);
  const isOpenTo = ({ id }: Session, thread?: Address): boolean =>
    !thread || Bun.deepEquals(sessions.threadOf(id), thread);
  return [
    {
      name: "new",
      usage: "[NAME]",
      summary: "Start a new session",
      run({ user, args, origin }) {
        const session = sessions.create(user, args || freeName(user));
        enter(session, threadAt(origin));
        return { text: `Started the session "${session.name}".`, switchTo: session };
      },
    },
    {
      name: "sessions",
      summary: "List your sessions",
      run({ user, session: current, origin }) {
        const all = sessions.list(user).sort((a, b) => b.updatedAt - a.updatedAt);
        const lines = all
          .slice(0, LISTED)
          .map(({ id, name, messages }) => `${id === current.id ? "*" : "-"} ${name} (${count(messages, "message")})`);
        if (all.length > LISTED) lines.push(`…and ${all.length - LISTED} older ones`);
        const thread = threadAt(origin);
        const others = all.filter((each) => each.id !== current.id && isOpenTo(each, thread)).slice(0, BUTTONS);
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
      run({ user, args, origin }) {
        if (!args) throw invalid("say which session: /switch NAME");
        const session = find(user, args);
        const thread = threadAt(origin);
        if (!isOpenTo(session, thread))
          throw invalid(`a topic or thread keeps to its own sessions; switch to "${session.name}" in the main chat`);
        enter(session, thread);
        return { text: `Now in "${session.name}" (${count(session.messages, "message")}).`, switchTo: session };
      },
    },
  ];
}
