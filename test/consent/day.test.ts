import { expect, test } from "bun:test";
import { lacks } from "../support/packages.ts";
import { FACTS, MOST_CARDS, startDays } from "./day.ts";

test.skipIf(lacks("pip"))("a day in one chat takes two cards the first time, and none the next", async () => {
  const { live, query, articles } = startDays();
  expect({ first: await live(), next: await live() }).toEqual(MOST_CARDS);
  const results = (tool) => query("SELECT content FROM messages WHERE role = 'tool' AND detail ->> 'name' = ?", tool);
  expect(query("SELECT text FROM facts ORDER BY id")).toEqual(FACTS.flat().map(([text]) => ({ text })));
  expect(query("SELECT content FROM messages WHERE detail ->> 'status' = 'failed'")).toEqual([]);
  expect(query("SELECT tainted FROM sessions WHERE parent_id IS NULL")).toEqual([{ tainted: 1 }]);
  expect(query("SELECT name FROM grants")).toEqual([{ name: "site:site.test" }]);
  expect(results("shell").filter(({ content }) => content.includes("Successfully installed"))).toHaveLength(2);
  expect([results("web_search").length, results("calorie_log").length, articles.seen.length]).toEqual([4, 2, 6]);
});
