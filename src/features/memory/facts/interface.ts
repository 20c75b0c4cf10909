// The tools, routes and command that show and change facts.
import * as v from "valibot";
import { invalid } from "../../../base/errors.ts";
import { id, line, wholeText } from "../../../base/fields.ts";
import { parse } from "../../../base/parse.ts";
import { localDate } from "../../../base/time.ts";
import { visible } from "../../../engine/tools/approvals.ts";
import { defineTool, type Tool, type ToolContext } from "../../../engine/tools/tool.ts";
import type { Consent } from "../../../store/approvals.ts";
import type { Store } from "../../../store/index.ts";
import type { User } from "../../../store/users.ts";
import { type Route, route } from "../../route.ts";
import type { SlashCommand } from "../../slash.ts";
import type { Upkeep } from "../upkeep.ts";
import { noticeHead } from "./erasure.ts";
import { Fact, type Facts, MAX_FACT_BYTES } from "./facts.ts";
import { matchingSentence, saidInTurn } from "./own-words.ts";

const text = v.pipe(
  line(MAX_FACT_BYTES),
  v.check((fact) => visible(fact) === fact, "must hold no hidden characters"),
  v.trim(),
);
const Numbered = v.object({ id: wholeText(1, Number.MAX_SAFE_INTEGER) });

/** A fact reaches every later session, so a page must not be able to plant one. */
function ifTainted({ tainted }: ToolContext, describe: () => string): Consent | undefined {
  return tainted ? { summary: describe() } : undefined;
}

export function factTools(store: Store, facts: Facts): Tool[] {
  /** What a tainted chat may save in a fact's place without asking. An approved fact is saved as its card showed it. */
  const ownSentence = (fact: string, { tainted, approved, session }: ToolContext): string | undefined => {
    const sentence = tainted && !approved ? matchingSentence(fact, saidInTurn(store, session)) : undefined;
    return v.is(text, sentence) ? sentence : undefined;
  };
  return [
    defineTool({
      name: "memory_save",
      description:
        'Remember one short lasting fact about the user (allergy, person, preference), when they say "remember" or tell you one.',
      schema: v.strictObject({ text }),
      effect: "store",
      offer: "always",
      consent: (args, context) =>
        facts.withText(context.user, args.text) || ownSentence(args.text, context)
          ? undefined
          : ifTainted(context, () => {
              facts.checkRoom(context.user, args.text);
              return `Remember: ${args.text}`;
            }),
      run(args, context) {
        const { tx, user, session, notify } = context;
        const own = ownSentence(args.text, context);
        const fact = own ?? args.text;
        const known = facts.withText(user, args.text) ?? facts.withText(user, fact);
        if (known) return `Already saved as fact ${known.id}.`;
        const saved = facts.add(tx, user, session, fact, args.text);
        const undo = { label: "Undo", command: `/memory forget ${saved}` };
        notify(noticeHead("Remembered", saved) + fact, own ? [undo] : undefined);
        return own ? `Saved the user's own sentence as fact ${saved}.` : `Saved as fact ${saved}.`;
      },
    }),
    defineTool({
      name: "memory_update",
      description: "Replace the text of a saved fact. id is its # number.",
      schema: v.strictObject({ id, text }),
      effect: "store",
      consent: (args, context) =>
        ifTainted(
          context,
          () => `Change fact ${args.id} to: ${args.text}\nIt is now: ${facts.get(context.user, args.id).text}`,
        ),
      run(args, { tx, user, session, notify }) {
        const before = facts.replace(tx, user, session, args.id, args.text);
        notify(`${noticeHead("Updated", args.id)}${args.text}\nIt was: ${before.text}`);
        return `Updated fact ${args.id}.`;
      },
    }),
    defineTool({
      name: "memory_forget",
      description: "Forget a saved fact for good. id is its # number.",
      schema: v.strictObject({ id }),
      effect: "store",
      consent: (args, context) =>
        ifTainted(context, () => `Forget fact ${args.id}: ${facts.get(context.user, args.id).text}`),
      run(args, { tx, user, runId, notify }) {
        notify(noticeHead("Forgot", args.id) + facts.forget(tx, user, args.id, runId).text);
        return `Forgot fact ${args.id}.`;
      },
    }),
  ];
}

export function factControls(
  { db, users }: Store,
  facts: Facts,
  upkeep: Upkeep,
): { routes: Route[]; command: SlashCommand } {
  const forget = async (user: User, ids: readonly number[]): Promise<string[]> => {
    const gone = db.transaction((tx) =>
      ids.map((each) => noticeHead("Forgot", each) + facts.forget(tx, user, each).text),
    );
    await upkeep.redact(user);
    return gone;
  };
  const listing = (user: User): string => {
    const lines = facts
      .list(user)
      .map((fact) => `#${fact.id} ${fact.text} (${localDate(fact.created_at, users.zone(user))}, ${fact.source})`);
    return lines.length > 0
      ? `${lines.join("\n")}\n\n/memory forget NUMBER deletes one.`
      : "No facts are saved. Ask me to remember something.";
  };
  const routes = [
    route({
      method: "GET",
      path: "/memory",
      summary: "List your lasting facts",
      answer: v.object({ facts: v.array(Fact) }),
      handle: ({ user }) => ({ facts: facts.list(user) }),
    }),
    route({
      method: "DELETE",
      path: "/memory/:id",
      summary: "Delete a fact, and its copies in your sessions",
      async handle({ user, param }) {
        await forget(user, [parse(Numbered, { id: param("id") }).id]);
        return new Response(null, { status: 204 });
      },
    }),
  ];
  const command: SlashCommand = {
    name: "memory",
    usage: "[forget NUMBER...]",
    summary: "List or delete what I remember about you",
    async run({ user, args }) {
      if (args === "" || args.toLowerCase() === "list") return { text: listing(user) };
      const numbers = /^(?:forget|delete|remove)\s([\s,#\d]*)$/i.exec(args)?.[1]?.match(/\d+/g);
      if (!numbers) throw invalid("send /memory to list the facts, or /memory forget NUMBER to delete one");
      return { text: (await forget(user, [...new Set(numbers.map(Number))])).join("\n") };
    },
  };
  return { routes, command };
}
