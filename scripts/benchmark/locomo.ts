// Recall on LoCoMo (Maharana et al., ACL 2024, https://github.com/snap-research/locomo), whose authors labelled the evidence.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { searchAs, seed } from "../../test/memory/support.ts";
import { startApp } from "../../test/support/app.ts";

/** Its questions have no answer in the conversation. */
const UNANSWERABLE = 5;

interface Turn {
  speaker: string;
  dia_id: string;
  text: string;
  blip_caption?: string;
}

interface Question {
  question: string;
  evidence?: string[];
  category: number;
}

/** For each file, the share of each question's evidence that is among ten results. */
export async function recallByConversation(folder: string): Promise<number[][]> {
  const app = await startApp();
  const all: number[][] = [];
  for (const file of readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .sort()) {
    const conversation = JSON.parse(readFileSync(join(folder, file), "utf8"));
    const { user } = app.guest(file);
    for (const name of Object.keys(conversation).filter((key) => /^session_\d+$/.test(key))) {
      const turns: Turn[] = conversation[name];
      const texts = turns.map(
        ({ speaker, text, blip_caption: photo }) => `${speaker}: ${text}${photo ? ` [photo: ${photo}]` : ""}`,
      );
      seed(app, user, name, texts);
    }
    const questions: Question[] = conversation.qa;
    const shares: number[] = [];
    for (const { question, evidence = [], category } of questions) {
      if (category === UNANSWERABLE || evidence.length === 0) continue;
      const results: Array<{ session_name: string; seq: number }> = await searchAs(app, user, question);
      const found = results.map(({ session_name, seq }) => conversation[session_name][seq].dia_id);
      shares.push(evidence.filter((id) => found.includes(id)).length / evidence.length);
    }
    all.push(shares);
  }
  return all;
}
