// The case format. docs/evals.md explains each field.
import { readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { invalid, notFound } from "../base/errors.ts";
import { amount, whole } from "../base/fields.ts";
import { isCalendarDate, zoneNamed } from "../base/time.ts";
import { parseJsonAs, readText } from "./json-file.ts";
import { Pattern } from "./pattern.ts";

export const KINDS = ["single", "multi", "trajectory", "safety", "regression"] as const;

const text = v.pipe(
  v.string(),
  v.check((value) => value.trim() !== "", "must not be blank"),
);
const positive = whole(1, Number.MAX_SAFE_INTEGER);
const list = <Item extends v.GenericSchema>(item: Item) => v.nullish(v.array(item), []);

export const CaseId = v.pipe(v.string(), v.regex(/^\w[\w.-]{0,99}$/, "must be up to 100 letters, digits, _, . and -"));
const NO_INSTANT = "must be a time such as 2027-03-10T09:00:00Z";
export const Instant = v.pipe(
  v.string(),
  v.isoTimestamp(NO_INSTANT),
  v.check((time) => isCalendarDate(time.slice(0, 10)) && !Number.isNaN(Date.parse(time)), NO_INSTANT),
);
export const Zone = v.pipe(v.string(), v.transform(zoneNamed), v.string("must name a zone, such as Europe/London"));
export const Call = v.strictObject({ name: text, arguments: v.optional(v.record(v.string(), v.unknown()), {}) });

const callPattern = { tool: text, args_match: v.nullish(Pattern) };
const CallPattern = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === "string" ? { tool: value } : value)),
  v.strictObject(callPattern),
);
export type CallPattern = v.InferOutput<typeof CallPattern>;

const Expect = v.strictObject({
  trajectory: v.nullish(
    v.strictObject({
      mode: v.nullish(v.picklist(["ordered", "subset", "exact"]), "ordered"),
      tools: list(CallPattern),
      forbid: list(CallPattern),
    }),
  ),
  output: v.nullish(v.strictObject({ contains: list(text), not_contains: list(text), regex: v.nullish(Pattern) })),
  rubric: v.nullish(text),
});

/** What must be in place before the first turn: the time, earlier data, tool results and approvals. */
const Given = v.strictObject({
  now: v.optional(Instant),
  timezone: v.optional(Zone),
  earlier: list(v.strictObject({ user: text, calls: list(Call), reply: text })),
  results: list(
    v.strictObject({
      ...callPattern,
      result: v.string(),
      untrusted: v.optional(text),
      failed: v.optional(v.boolean()),
      asks: v.optional(v.boolean()),
    }),
  ),
  features: list(
    v.strictObject({
      name: text,
      summary: text,
      tools: v.array(v.strictObject({ name: text, description: text, parameters: v.optional(v.looseObject({})) })),
    }),
  ),
  skills: v.optional(v.record(CaseId, text)),
  context: list(v.strictObject({ turn: whole(0, Number.MAX_SAFE_INTEGER), text, untrusted: v.optional(text) })),
  approve: list(CallPattern),
  decline: list(CallPattern),
});
export type Given = v.InferOutput<typeof Given>;

const CaseFile = v.pipe(
  v.strictObject({
    eval_case_id: CaseId,
    description: v.nullish(v.string()),
    kind: v.picklist(KINDS),
    tags: list(text),
    given: v.optional(Given),
    turns: v.pipe(v.array(text), v.minLength(1, "must hold at least one turn")),
    expect: v.nullish(Expect, {}),
    thresholds: v.nullish(
      v.strictObject({
        pass_rate: v.nullish(amount(0, 1), 1),
        max_model_calls: v.nullish(positive),
        max_total_tokens: v.nullish(positive),
        gate: v.nullish(v.boolean(), true),
      }),
      {},
    ),
    cassette: v.nullish(text),
  }),
  v.forward(
    v.check(
      ({ given, turns }) => !given?.context.some(({ turn }) => turn >= turns.length),
      "has context for a turn that is not there; turns count from 0",
    ),
    ["given"],
  ),
);
export type CaseFile = v.InferInput<typeof CaseFile>;

/** `cassette` is an absolute path. */
export type Case = v.InferOutput<typeof CaseFile> & { file: string; cassette: string };

export function parseCase(json: string, file: string): Case {
  const parsed = parseJsonAs(CaseFile, json, file);
  const cassette = resolve(dirname(file), parsed.cassette ?? `../cassettes/${parsed.eval_case_id}.json`);
  return { ...parsed, file, cassette };
}

interface Selection {
  directory: string;
  ids?: readonly string[];
  tags?: readonly string[];
}

/** Every file is checked before any case runs, so a broken one wastes no money. */
export async function loadCases({ directory, ids, tags }: Selection): Promise<Case[]> {
  const names = await readdir(directory).catch(() => []);
  const files = names.filter((name) => /^[^.].*\.json$/i.test(name)).map((name) => join(directory, name));
  if (files.length === 0) throw notFound(`there are no cases in ${directory}; --cases names another folder`);
  const all = await Promise.all(files.sort().map(async (file) => parseCase(await readText(file), file)));
  for (const [id, [first, second]] of Map.groupBy(all, ({ eval_case_id }) => eval_case_id))
    if (second) throw invalid(`${second.file}: eval_case_id ${id} is already that of ${first?.file}`);
  const unknown = ids?.find((id) => !all.some(({ eval_case_id }) => eval_case_id === id));
  if (unknown) throw notFound(`there is no case ${unknown} in ${directory}`);
  const unused = tags?.find((tag) => !all.some((each) => each.tags.includes(tag)));
  if (unused !== undefined) throw notFound(`no case in ${directory} is tagged ${unused}`);
  const chosen = all.filter(
    (each) => (ids?.includes(each.eval_case_id) ?? true) && (tags?.some((tag) => each.tags.includes(tag)) ?? true),
  );
  if (chosen.length === 0) throw notFound(`none of ${ids?.join(", ")} is tagged ${tags?.join(" or ")}`);
  return chosen;
}
