// A page's formulas as one line of text each. As bare text, the MathML of ½ would read as 12.

interface Markup {
  localName: string;
  textContent: string;
  children: Markup[];
  getAttribute(name: string): string | null;
  closest(selector: string): Markup | null;
  querySelector(selector: string): Markup | null;
  querySelectorAll(selector: string): Markup[];
  replaceWith(text: string): void;
}

/** KaTeX, MathJax and Wikipedia hide the MathML in one of these, beside a drawing of it. */
const DRAWN = ".katex, mjx-container, .mwe-math-element";

/** Brackets all but one number or one symbol. */
function term(text = ""): string {
  return /^([\d.]+|.|\([^()]*\))?$/u.test(text) ? text : `(${text})`;
}

function scripts(below: string | undefined, above: string | undefined): string {
  return (below ? `_${term(below)}` : "") + (above ? `^${term(above)}` : "");
}

function nameOf({ localName }: Markup): string {
  return localName.replace(/^.*:/, "");
}

/** Neighbours that would read as one number, or as part of a fraction or a power, are kept apart. */
function row({ children }: Markup, parts: string[]): string {
  const isCompound = children.map((child) => !/^m[ino]$/.test(nameOf(child)));
  return parts
    .map((part, index) => {
      const before = parts[index - 1] ?? "";
      const touches = /[\p{L}\p{N})]$/u.test(before) && /^[\p{L}\p{N}(√]/u.test(part);
      const isApart = isCompound[index - 1] || isCompound[index] || before.length > 1 || /^\d/.test(part);
      return touches && isApart ? ` ${part}` : part;
    })
    .join("");
}

function withScripts({ children }: Markup, [base, ...parts]: string[]): string {
  const pairs = (list: string[]): string =>
    list.map((part, index) => (index % 2 ? "" : scripts(part, list[index + 1]))).join("");
  const split = children.findIndex((child) => nameOf(child) === "mprescripts");
  if (split < 0) return term(base) + pairs(parts);
  return `${pairs(parts.slice(split))} ${term(base)}${pairs(parts.slice(0, split - 1))}`;
}

function spell(element: Markup): string {
  const parts = element.children.map(spell);
  const [first = "", second, third] = parts;
  const whole = parts.length > 0 ? row(element, parts) : element.textContent.replace(/[\u2061-\u2064]/g, " ").trim();
  switch (nameOf(element)) {
    case "mfrac":
      return Number.parseFloat(element.getAttribute("linethickness") ?? "") === 0
        ? `${term(first)} above ${term(second)}`
        : `${term(first)}/${term(second)}`;
    case "msup":
    case "mover":
      return term(first) + scripts(undefined, second);
    case "msub":
    case "munder":
    case "msubsup":
    case "munderover":
      return term(first) + scripts(second, third);
    case "mmultiscripts":
      return withScripts(element, parts);
    case "msqrt":
      return `√${term(whole)}`;
    case "mroot":
      return `${term(first)}^(1/${term(second)})`;
    case "mfenced":
      return `${element.getAttribute("open") ?? "("}${parts.join(", ")}${element.getAttribute("close") ?? ")"}`;
    case "menclose":
      return `${element.getAttribute("notation") ?? "longdiv"}(${whole})`;
    case "mtable":
      return `[${parts.join("; ")}]`;
    case "mtr":
    case "mlabeledtr":
      return parts.join(", ");
    case "apply":
      return `${first}(${parts.slice(1).join(", ")})`;
    case "semantics":
    case "maction":
      return first;
    case "mphantom":
    case "mspace":
    case "none":
      return "";
    default:
      // An operator of content MathML, such as <plus/>, is only its name.
      return whole || (nameOf(element).startsWith("m") ? "" : nameOf(element));
  }
}

/** Takes the author's TeX where the page has it. */
export function spellFormulas(body: Markup): void {
  for (const script of body.querySelectorAll('script[type^="math/tex"]'))
    script.replaceWith(`$${script.textContent.trim()}$`);
  for (const math of body.querySelectorAll("math, mml\\:math, m\\:math")) {
    const tex = math.querySelector('annotation[encoding="application/x-tex"]')?.textContent.trim();
    const text = tex ? `$${tex}$` : spell(math);
    // The spaces keep 3 and ½ from reading as 31/2.
    (math.closest(DRAWN) ?? math).replaceWith(` ${text} `);
  }
}
