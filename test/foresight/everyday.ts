import { readFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { fullyEquipped } from "../memory/prompt.ts";
import { approve } from "../support/approve.ts";
import { fakeMcp, fakeTool, mcpConfig } from "../support/fake-mcp.ts";

export const TARGET = { share: 0.85, meanTokens: 3000 };

const SERVERS = {
  house: {
    set_light: "Turn a light or lamp on or off, or dim it.",
    set_thermostat: "Set the target temperature of the heating.",
    lock_door: "Lock or unlock a door.",
    play_media: "Play music or radio on a speaker.",
  },
  forge: {
    create_issue: "Open an issue in a repository.",
    list_pull_requests: "List the open pull requests of a repository.",
    get_workflow_run: "Show the status and logs of a CI build.",
  },
};

const SKILL = { name: "weekly-review", description: "Go through the week's wins, misses and plans", body: "Ask." };

/** Sends each request of a set as the first message of a new chat, of a user who has used no tool for a week. */
export async function everyday(set: "known" | "unseen") {
  const servers = Object.entries(SERVERS).map(([name, tools]) => {
    const listed = Object.entries(tools).map(([tool, description]) => ({ ...fakeTool(tool), description }));
    return [name, fakeMcp(listed).entry];
  });
  const app = await fullyEquipped(mcpConfig(Object.fromEntries(servers)));
  await app.features.find(({ name }) => name === "mcp").check();
  await app.use("skill_create", SKILL);
  await approve(app, app);
  app.store.habits.forget(app.user);

  const lines = readFileSync(join(import.meta.dir, `${set}.txt`), "utf8").match(/^[^#\n].*/gm);
  await app.as(app.user, "greeting").say("hi");
  const always = ["-", ...app.model.last.toolNames];
  const seen = [];
  for (const line of lines) {
    const [, tool, text] = /^(\S+) (.*)/.exec(line);
    await app.as(app.user, `chat-${seen.length}`).say(text);
    const { toolNames, text: body } = app.model.last;
    seen.push({ line, mustOpen: !always.includes(tool), found: toolNames.includes(tool), tokens: countTokens(body) });
  }
  const needing = seen.filter(({ mustOpen }) => mustOpen);
  const missed = needing.filter(({ found }) => !found).map(({ line }) => line);
  return {
    /** Tools that every request carries are not counted. */
    share: 1 - missed.length / needing.length,
    needing: needing.length,
    missed,
    meanTokens: seen.reduce((total, { tokens }) => total + tokens, 0) / seen.length,
  };
}
