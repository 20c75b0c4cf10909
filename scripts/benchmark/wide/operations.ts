// Every command, route, slash command and tool, as the product itself lists them.
import { commandsOf } from "../../../src/cli/catalogue.ts";
import { WIRING } from "../../../src/main.ts";
import { events } from "../../../test/support/binary.ts";
import { seeded } from "../../../test/support/wait.ts";
import { commandInputs, type Inputs, type Request, routeInputs, slashInputs, toolInputs } from "./inputs.ts";
import { largest } from "./largest.ts";
import { BUSY_GUEST, LONG_SESSION } from "./population.ts";
import { order, type Site } from "./site.ts";
import { stagedCommands } from "./staged.ts";
import type { Work } from "./stalls.ts";

export interface Operation {
  name: string;
  /** Gives the work to time, which throws if the product refuses it. */
  prepare(): Promise<Work>;
}

function operation<Input>(
  name: string,
  input: Inputs<Input>[string] | undefined,
  work: (input: Input) => Promise<unknown>,
): Operation {
  return {
    name,
    async prepare() {
      if (!input) throw new Error("it has no entry in wide/inputs.ts");
      const given = await input();
      return () => work(given);
    },
  };
}

async function commands(site: Site): Promise<Operation[]> {
  const [inputs, staged] = [commandInputs(site), stagedCommands(site)];
  const names: string[] = [];
  for (const name of commandsOf(WIRING).keys()) {
    const members = (await site.run(name, "--help")).match(new RegExp(`(?<=^ *athena )${name} \\w+`, "gm"));
    names.push(...(members ?? [name]));
  }
  return names.map((name) =>
    name in staged
      ? operation(`athena ${name}`, staged[name], (work) => work())
      : operation(`athena ${name}`, inputs[name], (words) => site.run(...name.split(" "), ...words)),
  );
}

async function send({ api, longId }: Site, route: string, { id = longId, query = "", body }: Request): Promise<void> {
  const [method, path] = route.replace(/\{\w+\}/, encodeURIComponent(id)).split(" ");
  const leaving = new AbortController();
  const response = await api.raw(method, `${path}?${query}`, body, {}, leaving.signal);
  if (!response.ok) throw new Error(await response.text());
  // A feed never ends. A session's has caught up when it gives the state.
  if (!path?.endsWith("/events")) await response.bytes();
  else if (path !== "/events") for await (const { event } of events(response)) if (event === "state") break;
  leaving.abort();
}

async function routes(site: Site): Promise<Operation[]> {
  const inputs = routeInputs(site);
  const paths: Record<string, object> = (await site.api.get("/openapi.json")).body.paths;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => {
      const name = `${method.toUpperCase()} ${path}`;
      const input = inputs[name] ?? (method === "get" ? () => ({}) : undefined);
      return operation(name, input, (request) => send(site, name, request));
    }),
  );
}

async function chatting(site: Site): Promise<Operation[]> {
  const [forSlash, forTool] = [slashInputs(site), toolInputs(site)];
  const listed: Array<{ name: string }> = (await site.api.get("/commands")).body.commands;
  // /switch follows /new, and so brings the REPL back.
  return Object.entries(site.channels).flatMap(([channel, write]) => [
    ...["help", ...listed.map(({ name }) => name)].map((name) =>
      operation(`/${name}, ${channel}`, forSlash[name] ?? (() => ""), (args) => write(`/${name} ${args}`)),
    ),
    ...site.tools.map((tool) =>
      operation(`${tool}, ${channel}`, forTool[tool] ?? (() => ({})), async (args) => {
        await write(order(tool, args));
        site.refuseFailedCall(tool);
      }),
    ),
  ]);
}

/** What happens once: after a restart, and when something large goes. */
function occasions(site: Site): { first: Operation[]; last: Operation[] } {
  const { api, write, run, say } = site;
  const once = (name: string, work: Work): Operation => ({ name, prepare: async () => work });
  const search = (): Promise<unknown> => send(site, "GET /search", { query: `q=${write(8)}` });
  const pasted = async (): Promise<string> => {
    const random = seeded(Date.now());
    const character = (): string => String.fromCodePoint(0x4e00 + Math.floor(3000 ** random()));
    await api.say(await api.newSession("paste"), Array.from({ length: 100_000 }, character).join(""));
    await search();
    return "paste";
  };
  const guest = `${BUSY_GUEST.transport}:${BUSY_GUEST.externalId}`;
  return {
    first: [
      once("the first turn after a start", () => say(write(20))),
      once("the first search, which indexes the backlog", search),
      once("athena SESSION PROMPT", () => run(LONG_SESSION, write(20))),
    ],
    last: [
      operation("deleting a paste of 100,000 Chinese characters", pasted, (name) => run("sessions", "delete", name)),
      operation(
        "removing the busiest guest",
        () => run("--user", guest, "sessions", "new", "last"),
        () => run("users", "remove", guest, "--yes"),
      ),
      once("deleting the long session, until its last trace is gone", async () => {
        await send(site, "DELETE /sessions/{id}", {});
        await site.idle();
      }),
    ],
  };
}

export async function operations(site: Site): Promise<Operation[]> {
  const { first, last } = occasions(site);
  const extremes = Object.entries(largest(site)).map(([name, prepare]) => ({ name, prepare }));
  return [
    ...first,
    ...(await routes(site)),
    ...(await chatting(site)),
    ...(await commands(site)),
    ...extremes,
    ...last,
  ];
}
