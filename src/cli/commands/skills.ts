import { systemClock } from "../../base/clock.ts";
import { count, excerpt, printable } from "../../base/text.ts";
import { Library } from "../../features/skills/library.ts";
import { type OwnerSkill, scanOwnerFiles } from "../../features/skills/owner.ts";
import { openOwnerSkill } from "../../features/skills/owner-tree.ts";
import { command } from "../command.ts";
import { print } from "../print.ts";

function entry(name: string, facts: string, description: string, warnings: readonly string[] = []): string {
  const notes = [description, ...warnings.map((warning) => `warning: ${warning}`)];
  return [`  ${name} (${facts})`, ...notes.map((note) => `    ${note}`)].join("\n");
}

function section(title: string, entries: readonly string[]): string {
  return entries.length > 0 ? [title, ...entries].join("\n") : "";
}

export const skills = command({
  args: { full: { type: "boolean", description: "Show whole descriptions" } },
  async run({ full }, host) {
    const config = await host.config();
    const shown = (description: string): string => (full ? description : excerpt(description, 110));
    const describe = async (skill: OwnerSkill): Promise<string> => {
      const { name, files, description, warnings } = await openOwnerSkill(skill);
      return entry(name, count(files.length + 1, "file"), shown(description), warnings);
    };
    const scan = scanOwnerFiles(config);
    const own = new Library((await host.store()).db, systemClock).list(await host.user());
    const owners = await Promise.all(scan.skills.map(describe));
    const users = own.map(({ name, source, description }) =>
      entry(name, source ?? "written in a chat", shown(description)),
    );
    const leftOut = scan.leftOut.map(({ name, reason }) => `  ${name}: ${reason}`);
    const sections = [
      scan.instructions &&
        `Instructions: ${config.ATHENA_INSTRUCTIONS} (${Buffer.byteLength(scan.instructions)} bytes)`,
      section("Skills for everyone", owners),
      section("Your own skills", users),
      section("Left out", leftOut),
    ].filter(Boolean);
    print(
      printable(sections.join("\n\n")) ||
        `No skills. Put some in ${config.ATHENA_SKILLS_DIR}, or ask Athena to install one.`,
    );
  },
});
