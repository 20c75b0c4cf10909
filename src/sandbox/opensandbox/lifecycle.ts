// One sandbox as the lifecycle server knows it.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { Api, isStatus } from "./api.ts";

const EXECD_PORT = 44_772;
const READY_WITHIN_MS = 60 * SECOND;
const POLL_MS = 200;

const Status = v.object({ status: v.object({ state: v.string(), message: v.nullish(v.string()) }) });
const Endpoint = v.object({ endpoint: v.string(), headers: v.nullish(v.record(v.string(), v.string()), {}) });

function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!isStatus(error, ...statuses)) throw error;
  };
}

export class Lifecycle {
  readonly #path: string;

  constructor(
    private readonly server: Api,
    id: string,
    readonly lifetimeMs: number,
  ) {
    this.#path = `/v1/sandboxes/${encodeURIComponent(id)}`;
  }

  async state(): Promise<"running" | "waiting" | "gone"> {
    const state = (await this.server.ask(Status, `GET ${this.#path}`).catch(ignoring(404)))?.status.state;
    if (state === "Running") return "running";
    return state === "Pending" || state === "Resuming" ? "waiting" : "gone";
  }

  /**
   * Through the server's proxy, which needs no other open port, unless the server refuses that, as one that signs
   * execd's tokens does. The server's key goes only to that proxy, which removes it, and never to a sandbox.
   */
  async execd(token: string): Promise<Api> {
    const route = `GET ${this.#path}/endpoints/${EXECD_PORT}`;
    const proxied = await this.server.ask(Endpoint, `${route}?use_server_proxy=true`).catch(ignoring(400));
    const { endpoint, headers } = proxied ?? (await this.server.ask(Endpoint, route));
    const server = new URL(this.server.base);
    const base = endpoint.includes("://") ? endpoint : `${server.protocol}//${endpoint}`;
    const key = proxied && new URL(base).origin === server.origin ? this.server.headers : {};
    // A server that guards execd with a token of its own hands that over among the headers.
    return new Api(base, { ...key, "x-execd-access-token": token, ...Object.fromEntries(new Headers(headers)) });
  }

  /** Waits for the container, and then for execd inside it. */
  async ready(token: string): Promise<Api> {
    for (const deadline = performance.now() + READY_WITHIN_MS; performance.now() < deadline; await Bun.sleep(POLL_MS)) {
      const state = await this.state();
      if (state === "gone") throw new AthenaError("unavailable", "the sandbox ended as it started; check its image.");
      const execd = state === "running" ? await this.execd(token) : undefined;
      if (execd && (await execd.send("GET /ping").catch(() => false))) return execd;
    }
    throw new AthenaError("unavailable", "the sandbox was not ready within a minute.");
  }

  /** False if it is gone. */
  async renew(): Promise<boolean> {
    const expiresAt = new Date(Date.now() + this.lifetimeMs).toISOString();
    const route = `POST ${this.#path}/renew-expiration`;
    const renewed = await this.server.send(route, { expiresAt }).catch(ignoring(400, 404, 409));
    return renewed !== undefined || (await this.state()) !== "gone";
  }

  async delete(): Promise<void> {
    await this.server.send(`DELETE ${this.#path}`).catch(ignoring(404));
  }
}
