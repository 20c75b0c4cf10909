// Exa's search API.
import * as v from "valibot";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";

const MAX_HIGHLIGHTS = 3;
const HIGHLIGHT_BYTES = 600;

const CAUSES: Record<number, string> = {
  400: "it rejected the parameters",
  401: "it refused EXA_API_KEY",
  402: "its credit is used up",
  403: "the key's plan does not allow this",
  429: "its rate limit was reached; try again later",
};

const Answer = v.object({
  results: v.array(
    v.object({
      url: v.string(),
      title: v.nullish(v.string()),
      publishedDate: v.nullish(v.string()),
      highlights: v.nullish(v.array(v.string()), []),
    }),
  ),
  costDollars: v.fallback(v.optional(v.object({ total: v.pipe(v.number(), v.minValue(0)) })), undefined),
});

function failure(why: string): AthenaError {
  return new AthenaError("unavailable", `the search failed: ${why}.`);
}

export async function search(
  { baseUrl, key }: { baseUrl: string; key: string },
  query: string,
  amount: number,
  signal: AbortSignal,
): Promise<{ text: string; costUsd: number | undefined }> {
  const response = await fetch(`${baseUrl}/search`, {
    method: "POST",
    headers: { "x-api-key": key, "content-type": "application/json" },
    body: JSON.stringify({ query, numResults: amount, contents: { highlights: true } }),
    // A redirect would carry the key elsewhere.
    redirect: "manual",
    signal,
  }).catch((error: unknown) => {
    throw failure(`Exa could not be reached (${messageOf(error)})`);
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw failure([`Exa answered HTTP ${response.status}`, CAUSES[response.status]].filter(Boolean).join(": "));
  }
  const answer = v.safeParse(Answer, await response.json().catch(() => undefined));
  if (!answer.success) throw failure("Exa's answer was not a list of results");
  const results = answer.output.results
    .slice(0, amount)
    .map(({ url, title, publishedDate, highlights }, index) =>
      [
        `${index + 1}. ${excerpt(title || "(no title)", 300)}`,
        url,
        ...(publishedDate ? [`Published ${publishedDate.slice(0, 10)}`] : []),
        ...highlights.slice(0, MAX_HIGHLIGHTS).map((highlight) => `> ${excerpt(highlight, HIGHLIGHT_BYTES)}`),
      ].join("\n"),
    );
  return { text: results.join("\n\n") || "No results.", costUsd: answer.output.costDollars?.total };
}
