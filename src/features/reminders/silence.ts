/** A task's whole reply when it has nothing to report. */
export const SILENCE = "NOTHING_TO_REPORT";

export function isSilence(reply: string): boolean {
  return reply.replace(/[^\w\p{L}]/gu, "") === SILENCE;
}
