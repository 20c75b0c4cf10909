// What each operation is given. A tool, a slash command or a GET route that is not named here is tried with nothing.
import { join } from "node:path";
import { localDate } from "../../../src/base/time.ts";
import { tempDir } from "../../../test/support/cleanup.ts";
import { meal, workout } from "../corpus.ts";
import { LONG_SESSION } from "./population.ts";
import type { Site } from "./site.ts";

/** Making an input is not timed. */
export type Inputs<Input> = Record<string, () => Input | Promise<Input>>;

export interface Request {
  /** For the path's one parameter. Under /sessions, it is the long session unless given. */
  id?: string | number;
  query?: string;
  body?: object;
}

const TODAY = localDate(Date.now(), "UTC");
const EVER = { start_date: "2000-01-01", end_date: TODAY };
const SECRET = { name: "WIDE_KEY", hosts: ["unused.test"], value: "0123456789" };
const JOB = { job: "site", prompt: "result done" };
const EVALS = join(import.meta.dir, "../../../evals");

/** Each makes a new thing through its tool, and gives its id. */
function makers({ use, idle, newest, write }: Site) {
  const make = (tool: string, args: () => object, table: string) => async () => {
    await use(tool, args());
    await idle();
    return newest(table);
  };
  const named = async (): Promise<string> => {
    const name = `skill-${crypto.randomUUID()}`;
    await use("skill_create", { name, description: write(8), body: write(200) });
    await use.approved();
    return name;
  };
  return {
    meal: make("calorie_log", () => ({ meal: meal(TODAY) }), "calorie_logs"),
    workout: make("workout_log", () => ({ workout: workout(TODAY) }), "workouts"),
    fact: make("memory_save", () => ({ text: write(9) }), "facts"),
    reminder: make("reminder_create", () => ({ text: write(6), repeat: "daily", time: "03:07" }), "reminders"),
    task: make("task_start", () => ({ prompt: write(30) }), "sessions"),
    file: make("calorie_export", () => ({}), "blobs"),
    approval: make("reminder_create", () => ({ kind: "agent_task", text: write(9), in_minutes: 900 }), "approvals"),
    job: make("claude_code", () => JOB, "claude_jobs"),
    skill: named,
  };
}

export function toolInputs(site: Site): Inputs<object> {
  const { write, use } = site;
  const made = makers(site);
  const first = async (make: () => Promise<unknown>): Promise<object> => ({ id: await make(), expected_version: 1 });
  const file = async (content: string): Promise<{ path: string }> => {
    await use("write_file", { path: "notes.txt", content });
    return { path: "notes.txt" };
  };
  const picture = async (): Promise<object> => {
    await use("shell", { command: `echo ${site.picture.toBase64()} | base64 -d > picture.png` });
    return { path: "picture.png" };
  };
  return {
    add: () => ({ a: 2, b: 3 }),
    load_tools: () => ({ features: ["workouts"] }),
    web_search: () => ({ query: write(8) }),
    read_skill: () => ({ name: "owned" }),
    claude_code: () => JOB,
    secret_request: () => ({ name: "ABSENT_KEY", hosts: SECRET.hosts }),
    timezone_set: () => ({ timezone: "UTC" }),
    reminder_create: () => ({ text: write(6), in_minutes: 600 }),
    reminder_update: async () => ({ id: await made.reminder(), text: write(6) }),
    reminder_pause: async () => ({ id: await made.reminder() }),
    reminder_run: async () => ({ id: await made.reminder() }),
    reminder_cancel: async () => ({ id: await made.reminder() }),
    task_start: () => ({ prompt: write(30) }),
    task_stop: async () => ({ id: await made.task() }),
    calorie_log: () => ({ meal: meal(TODAY) }),
    calorie_history: () => EVER,
    calorie_summary: () => EVER,
    calorie_update: async () => ({ ...(await first(made.meal)), meal: meal(TODAY) }),
    calorie_remove: () => first(made.meal),
    calorie_target_set: () => ({ protein_g: 120 }),
    workout_log: () => ({ workout: workout(TODAY) }),
    workout_add_sets: async () => ({ id: await made.workout(), exercise: "Row", sets: [{ weight_kg: 50, reps: 5 }] }),
    workout_last: () => ({ day_type: "legs" }),
    workout_history: () => EVER,
    workout_update: async () => ({ ...(await first(made.workout)), workout: workout(TODAY, 7) }),
    workout_remove: () => first(made.workout),
    exercise_progress: () => ({ exercise: "squat" }),
    workout_rotation_set: () => ({ days: ["push", "pull", "legs"] }),
    web_fetch: () => ({ url: site.origin }),
    shell: () => ({ command: "seq 100000" }),
    run_code: () => ({ language: "python", code: "print(2 ** 999)" }),
    write_file: () => ({ path: "draft.txt", content: write(2000) }),
    read_file: () => file(write(2000)),
    edit_file: async () => ({ ...(await file("one two")), old_text: "one", new_text: "three" }),
    send_file: () => file(write(2000)),
    view_image: picture,
    send_photo: picture,
    agent_browser: () => ({ args: ["open", site.origin] }),
    browser_login_link: () => ({ url: site.origin }),
    skill_create: () => ({ name: `skill-${crypto.randomUUID()}`, description: write(8), body: write(200) }),
    skill_read: async () => ({ name: await made.skill() }),
    skill_remove: async () => ({ name: await made.skill() }),
    skill_install: () => ({ repo: "acme/kit" }),
    recall: () => ({ query: write(8) }),
    memory_save: () => ({ text: write(9) }),
    memory_update: async () => ({ id: await made.fact(), text: write(9) }),
    memory_forget: async () => ({ id: await made.fact() }),
  };
}

export function slashInputs({ write, say, query, longId }: Site): Inputs<string> {
  const afterTurns = async (): Promise<string> => {
    for (let turn = 0; turn < 2; turn++) await say(write(20));
    return "";
  };
  const retry = async (): Promise<string> => {
    await afterTurns();
    query(
      "UPDATE runs SET status = 'stopped' WHERE rowid = (SELECT max(rowid) FROM runs WHERE session_id = ?)",
      longId,
    );
    return "";
  };
  return { retry, switch: () => LONG_SESSION, search: () => write(8), undo: afterTurns, compact: afterTurns };
}

/** Each route of the hand-off page gets a link of its own. */
function signInInputs({ use, api, origin }: Site): Inputs<Request> {
  // Only a site that has set a cookie can be saved.
  const provider = origin.replace("site.test", "provider.test");
  const link = async (url = origin): Promise<string> => {
    const answer = JSON.stringify(await use("browser_login_link", { url }));
    return /\/browser\/([\w-]+)/.exec(answer)?.[1] ?? "";
  };
  const started =
    (body?: object, url = origin) =>
    async (): Promise<Request> => {
      const id = await link(url);
      await api.post(`/browser/${id}/start`);
      return { id, body };
    };
  const signedIn = started({ origin: provider }, provider);
  return {
    "GET /browser/{token}": async () => ({ id: await link() }),
    "POST /browser/{token}/start": async () => ({ id: await link() }),
    "GET /browser/{token}/controls": started(),
    "GET /browser/{token}/screen": started(),
    "POST /browser/{token}/submit": started({ origin, fills: [] }),
    "POST /browser/{token}/click": started({ x: 0.5, y: 0.9 }),
    "POST /browser/{token}/type": started({ origin, text: "ada" }),
    "POST /browser/{token}/press": started({ key: "Tab" }),
    "POST /browser/{token}/scroll": started({ direction: "down" }),
    "POST /browser/{token}/open": started({ url: `${origin}/help` }),
    "POST /browser/{token}/done": signedIn,
    async "DELETE /sign-ins/{site}"() {
      const { id, body } = await signedIn();
      await api.post(`/browser/${id}/done`, body);
      return { id: new URL(provider).hostname };
    },
  };
}

export function routeInputs(site: Site): Inputs<Request> {
  const { write, api, run, newest } = site;
  const made = makers(site);
  const of = (make: () => Promise<string | number>) => async (): Promise<Request> => ({ id: await make() });
  const secretLink = async (): Promise<Request> => {
    const answer = JSON.stringify(
      await site.use("secret_request", { name: SECRET.name, hosts: SECRET.hosts, replace: true }),
    );
    return { body: { code: /#\/secret\/([\w-]+)/.exec(answer)?.[1], value: SECRET.value } };
  };
  const said = (): Request => ({ body: { text: write(20) } });
  return {
    "POST /login": async () => ({ body: { code: /[\w-]+$/m.exec(await run("open"))?.[0] } }),
    "POST /logout": () => ({}),
    "DELETE /tokens/{id}": of(() => run("token", "new").then(() => newest("tokens"))),
    "GET /spend": () => ({ query: "days=366" }),
    "POST /sessions": () => ({ body: { name: write(4) } }),
    "PATCH /sessions/{id}": () => ({ body: { name: LONG_SESSION } }),
    "DELETE /sessions/{id}": of(api.newSession),
    "GET /sessions/{id}/events": () => ({ query: "from=0" }),
    "POST /sessions/{id}/messages": said,
    "POST /sessions/{id}/messages/stream": said,
    "POST /sessions/{id}/inputs": said,
    "POST /sessions/{id}/stop": () => ({}),
    "POST /sessions/{id}/commands": () => ({ body: { text: "/help" } }),
    "GET /files/{id}": of(made.file),
    "POST /approvals/{id}": async () => ({ id: await made.approval(), body: { approve: true } }),
    "GET /v1/models/{id}": async () => ({ id: (await api.get("/v1/models")).body.data[0].id }),
    "POST /v1/chat/completions": () => ({
      body: { model: "athena", messages: [{ role: "user", content: write(20) }] },
    }),
    "POST /reminders/{id}/pause": of(made.reminder),
    "POST /reminders/{id}/resume": of(made.reminder),
    "POST /reminders/{id}/run": of(made.reminder),
    "DELETE /reminders/{id}": of(made.reminder),
    "POST /tasks/{id}/stop": of(made.task),
    "POST /jobs/{id}/reset": of(made.job),
    "GET /calories/days": () => ({ query: "days=3660" }),
    "GET /workouts/progress": () => ({ query: "exercise=squat" }),
    ...signInInputs(site),
    "POST /secrets": () => ({ body: SECRET }),
    "DELETE /secrets/{name}": of(() => api.post("/secrets", SECRET).then(() => SECRET.name)),
    "POST /secret-links/read": secretLink,
    "POST /secret-links/answer": secretLink,
    "DELETE /skills/{name}": of(made.skill),
    "GET /search": () => ({ query: `q=${write(8)}&limit=100` }),
    "DELETE /memory/{id}": of(made.fact),
  };
}

/** A command runs only if it is named here, since one could change the machine. */
export function commandInputs({ write, run, newest, url, api }: Site): Inputs<string[]> {
  const bare = ["usage", "runs", "status", "doctor", "skills", "open", "pair", "token new", "token list", "mcp list"];
  const lists = ["users list", "secret list", "sessions list", "report cost", "report tools"];
  const results = join(EVALS, "results/smollm2-1.7b-instruct.jsonl");
  const session = (name: string): Promise<string> => api.newSession(name).then(() => name);
  return {
    ...Object.fromEntries([...bare, ...lists].map((name) => [name, () => []])),
    init: () => ["--timezone=UTC"],
    async "eval record"() {
      const cases = join(tempDir(), "cases");
      await Bun.write(
        join(cases, "plain.json"),
        JSON.stringify({
          eval_case_id: "plain",
          kind: "single",
          turns: ["Hi."],
          expect: { output: { contains: ["done"] } },
        }),
      );
      return [`--cases=${cases}`];
    },
    "eval run": () => [`--cases=${EVALS}/cases`],
    "eval compare": () => [results, results],
    "report evals": () => [results],
    "report sandbox": () => [`--dir=${tempDir()}`],
    search: () => [write(8)],
    export: () => [tempDir()],
    backup: () => [join(tempDir(), "copy.db")],
    bench: () => [`--url=${url}`, "--duration-secs=1"],
    "eval capture": async () => {
      await api.say(await api.newSession("captured"), write(9));
      return ["captured"];
    },
    "sessions new": () => [write(4)],
    "sessions rename": async () => [await session("before"), "after"],
    "sessions delete": async () => [await session("doomed")],
    "token revoke": () => run("token", "new").then(() => [String(newest("tokens"))]),
    "users invite": () => ["ada"],
    "users remove": () => ["ada"],
    "users name": () => ["http:bystander", "grace"],
    "users grant": () => ["http:bystander", "claude-code"],
    "users revoke": () => ["http:bystander", "claude-code"],
  };
}
