// A formula for a channel that has only text.
import type { Formula, Inline } from "./tree.ts";

const NAMED_SIGNS = `alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ iota ι kappa κ lambda λ
  mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ
  Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω to → rightarrow → longrightarrow ⟶ leftarrow ← gets ← leftrightarrow ↔
  Rightarrow ⇒ Leftarrow ⇐ Leftrightarrow ⇔ implies ⇒ iff ⇔ mapsto ↦ uparrow ↑ downarrow ↓ times × cdot · div ÷ pm ±
  mp ∓ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ ll ≪ gg ≫ approx ≈ sim ∼ equiv ≡ propto ∝ infty ∞ partial ∂ nabla ∇ sum ∑
  prod ∏ int ∫ in ∈ notin ∉ subset ⊂ subseteq ⊆ cup ∪ cap ∩ emptyset ∅ forall ∀ exists ∃ neg ¬ land ∧ lor ∨ circ ∘
  angle ∠ perp ⊥ ldots … dots … cdots ⋯ checkmark ✓`;
const SIGNS = new Map(Array.from(NAMED_SIGNS.matchAll(/(\w+) (\S)/g), ([, name, sign]) => [name, sign]));
const FUNCTION = /^(?:sin|cos|tan|log|ln|exp|lim|min|max)$/;
const RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** Brackets keep together what braces did. */
function grouped(term: string): string {
  return /^(?:[\d.]+|.)$/u.test(term) ? term : `(${term})`;
}

function withSigns(tex: string): string {
  return tex
    .replace(/\^(?:\\circ|\{\\circ\})/g, "°")
    .replace(/\\(?:text|mathrm)\{([^{}]*)\}/g, "$1")
    .replace(/\\(?:left|right)(?=[()[\]|])/g, "")
    .replace(/\\[,; ]|\\q?quad\b/g, " ")
    .replace(
      /\\([A-Za-z]+)/g,
      (command, name: string) => SIGNS.get(name) ?? (FUNCTION.test(name) ? ` ${name}` : command),
    )
    .replace(/\^(?:(\d)|\{(\d+)\})(?![\d.]\d|\d)/g, (_, one?: string, many?: string) =>
      (one ?? many ?? "").replace(/\d/g, (digit) => RAISED_DIGITS.charAt(Number(digit))),
    )
    .replace(/([_^])\{([^{}]*)\}(?!\w)/g, (_, mark: string, term: string) => mark + grouped(term))
    .replace(/\\sqrt\{([^{}]*)\}(?!\w)/g, (_, term: string) => `√${grouped(term)}`)
    .replace(
      // Next to another term, a/b would read as something else.
      /(?<=^|[=+≈-] ?)\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}(?= ?(?:$|[=+≈-]))/g,
      (_, above: string, below: string) => `${grouped(above)}/${grouped(below)}`,
    );
}

/** Text where ordinary signs can say all of it. Any other formula is code, with its TeX untouched. */
export function plainFormula({ tex }: Formula): Inline {
  const text = withSigns(tex);
  if (/\\(?![%$])|[{}]/.test(text)) return { type: "code", text: tex };
  return text.replaceAll("\\", "").replace(/\s+/g, " ").trim();
}
