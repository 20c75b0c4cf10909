import * as v from "valibot";
import { SECOND } from "../base/clock.ts";

export const OLLAMA_URL = "http://localhost:11434/v1";
const TIMEOUT_MS = 10 * SECOND;

const Shown = v.object({ capabilities: v.array(v.string()) });

/** Whether Ollama says of an installed model that it cannot use tools. */
export async function lacksTools(baseUrl: string, model: string): Promise<boolean> {
  const shown: unknown = await fetch(`${baseUrl}/../api/show`, {
    method: "POST",
    body: JSON.stringify({ model }),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
    .then((response) => response.json())
    .catch(() => undefined);
  return v.is(Shown, shown) && !shown.capabilities.includes("tools");
}
