import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Formula } from "../../../../base/markdown/tree.ts";

/** A variable, so that the bundler leaves the script out of the app's own. */
const SCRIPT = "./temml.js";
/** The most, in em and in points, that a formula may ask for as a space or a rule. */
const MAX_SIZE: [number, number] = [10, 100];
/** These would put ids and links of the model's choosing into the page. */
const AS_TEXT = { "\\label": "\\text", "\\ref": "\\text", "\\eqref": "\\text" };
/** With a macro or a count of columns, a short formula could keep the page busy for seconds. */
const UNBOUNDED = /\\(?:[gex]?def|(?:future)?let|(?:new|renew|provide)command)(?![A-Za-z])|align(?:ed)?at/;

/** Temml builds elements, never markup, and refuses the commands that link to or load anything. */
async function typeset({ tex, isDisplayed }: Formula, into: HTMLElement): Promise<void> {
  if (UNBOUNDED.test(tex)) throw new Error("the formula may be too costly to typeset");
  const { default: temml }: typeof import("../temml.ts") = await import(SCRIPT);
  temml.render(tex, into, {
    displayMode: isDisplayed,
    throwOnError: true,
    trust: false,
    maxSize: MAX_SIZE,
    macros: { ...AS_TEXT },
  });
}

/** Shows the formula as it was written until it is typeset, and for good if it cannot be. */
export function MathFormula({ formula }: { formula: Formula }): VNode {
  const target = useRef<HTMLSpanElement>(null);
  const [isTypeset, setTypeset] = useState(false);
  useEffect(() => {
    if (!target.current) return;
    typeset(formula, target.current).then(
      () => setTypeset(true),
      () => setTypeset(false),
    );
  }, [formula.written]);
  return (
    <span class={formula.isDisplayed ? "formula displayed" : "formula"} tabIndex={formula.isDisplayed ? 0 : undefined}>
      <span ref={target} />
      {!isTypeset && formula.written}
    </span>
  );
}
