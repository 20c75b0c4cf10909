// `${NAME}` in a server's entry, and which of the resulting values must never be shown.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { invalid } from "../../base/errors.ts";
import type { Variables } from "../../config.ts";

const SECRET_NAME = /key|token|secret|passw|credential|authorization|cookie/i;
const PUBLIC_NAME = /^(PATH|HOME|USER|LOGNAME|LANG|TZ)$/;
/** Blanking out a shorter value would garble ordinary text. */
const [MIN_LENGTH, MIN_LENGTH_IF_NAMED_SECRET] = [8, 4];

export class Expander {
  readonly #secrets = new Set<string>();

  constructor(private readonly variables: Variables) {}

  /** Longest first, so that no part of one is left showing. */
  get secrets(): string[] {
    return [...this.#secrets].sort((a, b) => b.length - a.length);
  }

  /** A path on this machine is no secret: tools must be able to name it. */
  hide(name: string, value: string): void {
    const shortest = SECRET_NAME.test(name) ? MIN_LENGTH_IF_NAMED_SECRET : MIN_LENGTH;
    const isPublic =
      PUBLIC_NAME.test(name) || /^(true|false)$/i.test(value) || (isAbsolute(value) && existsSync(value));
    if (value.length < shortest || isPublic) return;
    // A server's output is logged a line at a time.
    if (value.includes("\n")) for (const line of value.split("\n")) this.hide("", line.trim());
    for (const form of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])
      this.#secrets.add(form);
  }

  /** `field` names the place in errors, which quote no value. */
  expand(text: string, field: string): string {
    return text.replace(/\$\$\{|\$\{([^}]*)(\}?)/g, (_match, inner: string | undefined, closing: string) => {
      if (inner === undefined) return "${";
      const [, name, fallback] = /^([A-Za-z_]\w*)(?::-(.*))?$/s.exec(inner) ?? [];
      if (name === undefined || !closing)
        throw invalid(`${field} has a \${ that starts no \${NAME} or \${NAME:-default}; write $\${ for a literal one`);
      const value = Object.hasOwn(this.variables, name) ? this.variables[name] : undefined;
      if (value !== undefined) this.hide(name, value);
      const result = value ?? fallback;
      if (result === undefined) throw invalid(`${field} needs the variable ${name}, which is not set`);
      return result;
    });
  }

  /** For `env` and `headers`, where people also paste keys as they are. */
  expandAll(values: Readonly<Record<string, string>>, field: string): Record<string, string> {
    return Object.fromEntries(
      Object.entries(values).map(([name, written]) => {
        const value = this.expand(written, `${field}.${name}`);
        const token = value.trim().replace(/^(Bearer|Basic|Token) /i, "");
        if (SECRET_NAME.test(name) && (token.length >= MIN_LENGTH || value !== written)) this.hide(name, token);
        return [name, value];
      }),
    );
  }
}
