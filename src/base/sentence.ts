/** An error's message, as a person is shown it. The web app uses this too, so it needs nothing of Bun. */
export function sentence(message: string): string {
  return message.replace(/^./, (first) => first.toUpperCase()).replace(/(?<![.!?])$/, ".");
}
