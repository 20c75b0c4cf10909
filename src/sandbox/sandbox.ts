// The one interface to a computer that is not the host. Both back ends pass test/sandbox/contract.ts.

import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Route } from "../base/destinations.ts";
import type { User } from "../store/users.ts";

export const WORKSPACE = "/workspace";
export const BROWSER_PROGRAM = "/opt/agent-browser/agent-browser";
export const BROWSER_GUIDES = "/opt/agent-browser/skill-data";
export const MIB = 1024 * 1024;

/** A folder that outlasts every sandbox. The host never looks inside it. */
export interface Volume {
  /** Lower-case letters, digits and hyphens. */
  name: string;
  at: string;
}

export function workspaceOf(user: { id: number }): Volume {
  return { name: `user-${user.id}`, at: WORKSPACE };
}

/** Serves a connection in the proxy's place. */
export interface Takeover {
  /** A CONNECT, which has been answered. */
  tunnel(socket: Socket): void;
  request(request: IncomingMessage, response: ServerResponse): void;
}

/** Heeded only by a back end that `guardsNetwork`. */
export interface NetworkGuard {
  /** Asked before each connection's name is resolved, and again while it is open. A tunnel's target is `https:`. */
  allows(target: URL): boolean;
  onRefused?(target: URL): void;
  /** Called before anything from outside can arrive. */
  onConnect(): void;
  /** Asked once a connection has passed every check. */
  takeOver?(target: URL, route: Route): Promise<Takeover | undefined>;
}

/** Users' secrets, as a sandbox needs them. No value passes through here. */
export interface SandboxSecrets {
  /** Throws if the user has no such secret. */
  hostsOf(user: User, name: string): string[];
  /** The placeholders, and what makes programs trust the proxy. A sandbox is started again when its `env` changes. */
  furnish(user: User): Promise<Pick<SandboxSpec, "env" | "shown">>;
  /** A tunnel can outlast a call, so `mayUse` must be asked for each request. */
  takeOver(user: User, mayUse: (name: string) => boolean, target: URL, route: Route): Promise<Takeover | undefined>;
}

/** Host files and folders to show read-only. A remote back end gets a copy. */
export type Shown = ReadonlyArray<{ host: string; at: string }>;

export interface SandboxSpec {
  /** Without one at `/workspace`, that folder is empty and goes with the sandbox. */
  volumes?: readonly Volume[];
  shown?: Shown;
  /** Variables for every program, over the sandbox's own. Only where the back end `guardsNetwork`. */
  env?: Readonly<Record<string, string>>;
  /** Host unix sockets, already listening, to offer on loopback ports inside. Only where the back end `guardsNetwork`. */
  forwards?: ReadonlyArray<{ socket: string; port: number }>;
  /** Without one, the network is closed. */
  network?: NetworkGuard;
}

/** Takes output as it comes. No more is read until its promise settles, so a flood costs no memory. */
export type Sink = (chunk: Uint8Array) => void | Promise<void>;

export interface ExecOptions {
  stdin?: string | Uint8Array;
  /** Added to the sandbox's own. */
  env?: Readonly<Record<string, string>>;
  /** `/workspace` unless given. */
  cwd?: string;
  onStdout?: Sink;
  /** Kills the program and its children. The call then rejects. */
  signal?: AbortSignal;
}

export interface Exit {
  exitCode: number;
  /** Its last 2 kB. */
  stderr: string;
}

export type Language = "bash" | "python";

export interface Evaluation {
  /** Absent if it was interrupted. */
  exitCode: number | undefined;
  /** The interpreter ended, so the next evaluation starts in a new one. */
  stateLost: boolean;
}

export interface FilePart {
  bytes: Uint8Array;
  /** Of the whole file. */
  size: number;
}

/** Paths are the sandbox's own, relative to `/workspace`. Once it has ended, every call throws `unavailable`. */
export interface Sandbox {
  /** Why it is no longer running, as a clause: "it used more than 2048 MB of memory". */
  readonly ended: string | undefined;
  /** Runs one program, with no shell state. Its output is text: move anything else as a file. */
  exec(argv: readonly string[], options?: ExecOptions): Promise<Exit>;
  /** Runs code in the lasting interpreter for its language, one call at a time. Aborting interrupts it, and the call resolves. */
  evaluate(language: Language, code: string, onOutput: Sink, signal: AbortSignal): Promise<Evaluation>;
  /** Throws `not_found` unless the path is a regular file. */
  readFile(path: string, maxBytes: number, offset?: number): Promise<FilePart>;
  /** Cuts the open connections that its guard no longer allows, where they pass through Athena. */
  disconnect?(): void;
  /** Puts off the expiry of a sandbox that has one, and learns whether it has ended. */
  keepAlive?(): Promise<void>;
  /** What `Backend.resume` needs, for a sandbox that outlives this process. */
  handle?(): string;
  stop(): Promise<void>;
}

/** The part of a back end that is loaded only when a sandbox is first wanted. */
export interface Driver {
  start(spec: SandboxSpec): Promise<Sandbox>;
  /** Takes over a sandbox that another process started, if it still runs. */
  resume(handle: string): Promise<Sandbox | undefined>;
  /** Deletes all that a volume holds. */
  erase(volume: string): Promise<void>;
}

export interface Backend extends Driver {
  readonly name: string;
  /** Its only ways out are Athena's proxy and the `forwards`. */
  readonly guardsNetwork: boolean;
  /** What the doctor adds when it works. */
  readonly caveat?: string;
  /** What the doctor says when a sandbox did not start. Without a `detail`, the error speaks for itself. */
  diagnose(): { detail?: string; fix: string };
  /** Present if the browser comes from the host: the command that installs what is missing, and the files to show. */
  readonly hostBrowser?: { missing(): string | undefined; files(): Shown };
}

export interface NoBackend extends Pick<Driver, "erase"> {
  name: "off";
  /** One line on how to get a sandbox. Absent when the operator turned it off. */
  fix?: string;
  /** Installed but not working, for the doctor to look into. */
  broken?: Backend;
}

/** Starts a sandbox for one piece of work, and stops it afterwards. */
export async function inSandbox<T>(
  driver: Driver,
  spec: SandboxSpec,
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await driver.start(spec);
  return work(sandbox).finally(() => sandbox.stop());
}

/** A driver that loads the real one on first use. */
export function lazily(load: () => Promise<Driver>): Driver {
  let loading: Promise<Driver> | undefined;
  const driver = (): Promise<Driver> => (loading ??= load());
  return {
    start: async (spec) => (await driver()).start(spec),
    resume: async (handle) => (await driver()).resume(handle),
    erase: async (volume) => (await driver()).erase(volume),
  };
}
