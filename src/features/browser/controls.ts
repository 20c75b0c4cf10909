// A page's fields and buttons, from its accessibility snapshot, as the hand-off page shows them.
import * as v from "valibot";

const MAX_FIELDS = 20;
const MAX_OTHERS = 20;
const FIELD_ROLES = new Set(["textbox", "spinbutton"]);

const Control = v.object({
  ref: v.string(),
  kind: v.picklist(["username", "password", "code", "text", "checkbox", "button", "link"]),
  name: v.string(),
  checked: v.optional(v.boolean()),
});
type Control = v.InferOutput<typeof Control>;
type Kind = Control["kind"];

/** Where the browser is, and what can be done there. `asked` is the site that the link was made for. */
export const View = v.object({ origin: v.string(), site: v.string(), asked: v.string(), controls: v.array(Control) });
export type View = v.InferOutput<typeof View>;

// These messages quote nothing, since the value may be a password.
export const text = v.pipe(v.string("must be text"), v.maxLength(1000, "must be at most 1000 characters"));
const ref = v.pipe(v.string("must be a ref"), v.regex(/^e\d{1,9}$/, "must be a ref"));
const value = v.union([text, v.boolean()], "must be text of at most 1000 characters, true or false");

export const Submission = v.object({
  origin: text,
  fills: v.pipe(v.array(v.object({ ref, value })), v.maxLength(MAX_FIELDS)),
  button: v.optional(ref),
});
export type Submission = v.InferOutput<typeof Submission>;

/** What a field is for decides which hint a phone's password manager and SMS autofill get. */
export function fieldKind(name: string, inputType: string | undefined): Kind {
  if (
    /one.?time|\b(otp|2fa|totp|code|verification|authenticator)\b/i.test(name) &&
    !/\b(post|postal|zip|country|promo)/i.test(name)
  )
    return "code";
  if (inputType === "password" || /pass.?(word|phrase|code)|\bpin\b/i.test(name)) return "password";
  return inputType === "email" || /e.?mail|user|login|phone|account/i.test(name) ? "username" : "text";
}

/** In page order. No value is passed on: a field may hold a password. */
export function controlsOf(
  snapshot: string,
  refs: Readonly<Record<string, { name: string; role: string }>>,
): Control[] {
  const found = snapshot.split("\n").flatMap((line): Control[] => {
    const [, marks = "", ref = ""] = /^\s*- \w+(?: "(?:[^"\\]|\\.)*")? \[([^\]]*?)ref=(e\d+)/.exec(line) ?? [];
    const { name, role } = refs[ref] ?? { name: "", role: "" };
    if (FIELD_ROLES.has(role)) return marks.includes("disabled") ? [] : [{ ref, name, kind: "text" }];
    if (role === "checkbox") return [{ ref, name, kind: role, checked: marks.includes("checked=true") }];
    // A disabled button is listed too, since filling the fields often enables it.
    return (role === "button" || role === "link") && name !== "" ? [{ ref, name, kind: role }] : [];
  });
  const first = (limit: number, ...kinds: Kind[]): Control[] =>
    found.filter(({ kind }) => kinds.includes(kind)).slice(0, limit);
  return [...first(MAX_FIELDS, "text", "checkbox"), ...first(MAX_OTHERS, "button"), ...first(MAX_OTHERS, "link")];
}
