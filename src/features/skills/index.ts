import * as v from "valibot";
import { notFound } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { Config } from "../../config.ts";
import type { NextCall } from "../../engine/hooks.ts";
import { newGists, rankerOf } from "../../engine/tools/cues.ts";
import type { Marker } from "../../store/entries.ts";
import type { User } from "../../store/users.ts";
import type { Feature, Finding } from "../feature.ts";
import { type Route, route } from "../route.ts";
import { cue } from "./cue.ts";
import { Summary } from "./library.ts";
import { listingLine, type OwnerSkill, scanOwnerFiles } from "./owner.ts";
import { type Needs, Shelf } from "./shelf.ts";
import { readSkillTool, userSkillTools } from "./tools.ts";

interface Skills extends Feature {
  /** A folder that holds the owner's skills and this user's, and nobody else's. It stays current, so mount it once. */
  folder(user: User): Promise<string>;
}

function promptFor(shelf: Shelf, user: User): string {
  const { instructions, skills } = shelf.scan();
  const own = shelf.library.names(user);
  const sections = [
    instructions && `Instructions from the owner:\n${instructions}`,
    skills.length > 0 &&
      `Skills. When a task matches one, call read_skill first and follow it:\n${skills.map(listingLine).join("\n")}`,
    own.length > 0 && `The user's own skills. When a task matches one, call skill_read first: ${own.join(", ")}`,
  ];
  return sections.filter(Boolean).join("\n\n");
}

/** A small model overlooks the prompt's list, so a note names the skill that a message seems to be about, once a chat. */
function skillHints(skills: readonly OwnerSkill[], { rows, context }: NextCall): Marker[] {
  if (skills.length === 0) return [];
  const [skill] = newGists(rows).flatMap(rankerOf(skills.filter(({ onlyOnRequest }) => !onlyOnRequest)));
  const topic = `skill ${skill?.name}`;
  if (!skill || context.outline.lastNote(topic)) return [];
  const content = `The skill "${skill.name}" may cover this. If so, call read_skill for it before you answer.`;
  return [{ role: "marker", type: "note", topic, content }];
}

function findings(config: Config): Finding[] {
  const { instructions, skills, leftOut } = scanOwnerFiles(config);
  const failures = leftOut.map(
    ({ name, reason }): Finding => ({ name, status: "failed", detail: reason, fix: "Correct it, or take it away" }),
  );
  if (skills.length === 0 && !instructions && failures.length === 0)
    return [{ name: "skills", status: "off", detail: "none", fix: `put skills in ${config.ATHENA_SKILLS_DIR}` }];
  const detail = `${count(skills.length, "skill")}${instructions ? " and the instructions" : ""} loaded`;
  const flags = skills.flatMap(({ name, unmet }) => unmet.map((need) => `${name}: ${need}`));
  return [{ name: "skills", status: "ok", detail: [detail, ...flags].join("\n") }, ...failures];
}

function routesOf(shelf: Shelf, { store }: Pick<Needs, "store">): Route[] {
  const ownersFields = { origin: "owner", source: null, files: null, updated_at: null } as const;
  return [
    route({
      method: "GET",
      path: "/skills",
      summary: "The owner's skills, then your own",
      answer: v.object({ skills: v.array(Summary) }),
      handle: ({ user }) => ({
        skills: [
          ...shelf.scan().skills.map(({ name, description }) => ({ name, description, ...ownersFields })),
          ...shelf.library.list(user),
        ],
      }),
    }),
    route({
      method: "DELETE",
      path: "/skills/:name",
      summary: "Remove one of your own skills",
      async handle({ user, param }) {
        if (!store.db.transaction((tx) => shelf.remove(tx, user, param("name"))))
          throw notFound("you have no skill of that name");
        await shelf.settled();
        return new Response(null, { status: 204 });
      },
    }),
  ];
}

export function skillsFeature(needs: Needs): Skills {
  const shelf = new Shelf(needs);
  const userTools = userSkillTools(shelf, needs);
  const allTools = [readSkillTool(shelf), ...userTools];
  return {
    name: "skills",
    summary: "the user's own skills: list, read, write, install from GitHub",
    cue: (gist, user) => cue(gist) || rankerOf(shelf.library.list(user))(gist).length > 0,
    get tools() {
      return shelf.ownerSkills.length > 0 ? allTools : userTools;
    },
    prompt: (user) => promptFor(shelf, user),
    beforeModelCall: (next) => skillHints(shelf.ownerSkills, next),
    routes: routesOf(shelf, needs),
    folder: (user) => shelf.folder(user),
    background: async () => void shelf.scan(),
    check: async () => findings(needs.config),
    export: (user) => shelf.library.export(user),
    onUserDeleted: (user) => shelf.deleteFolder(user),
    close: () => shelf.settled(),
  };
}
