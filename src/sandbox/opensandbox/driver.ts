// Creates, resumes and erases sandboxes on the server.

import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { randomSecret } from "../../base/random.ts";
import type { Config } from "../../config.ts";
import { inSandbox, type Sandbox, type SandboxSpec, WORKSPACE } from "../sandbox.ts";
import { Api } from "./api.ts";
import { Lifecycle } from "./lifecycle.ts";
import { Handle, Remote } from "./remote.ts";

const JUPYTER_PORT = 44_771;
/** execd runs Python through a Jupyter server that the container must start. The container ends with its entry point. */
const ENTRYPOINT = `jupyter server --ip=127.0.0.1 --port=${JUPYTER_PORT} --allow-root --no-browser >/tmp/jupyter.log 2>&1 & exec tail -f /dev/null`;

export class OpenSandbox {
  readonly #server: Api;

  /** `installation` keeps apart the volumes of two Athenas that share a server. */
  constructor(
    private readonly config: Config,
    url: string,
    private readonly installation: string,
  ) {
    const key = config.OPEN_SANDBOX_API_KEY;
    this.#server = new Api(url, key ? { "open-sandbox-api-key": key } : {});
  }

  #lifecycle(id: string): Lifecycle {
    return new Lifecycle(this.#server, id, this.config.ATHENA_SANDBOX_TIMEOUT_SECS * SECOND);
  }

  async start({ volumes = [], shown = [], forwards = [] }: SandboxSpec): Promise<Sandbox> {
    if (forwards.length > 0) throw new AthenaError("unavailable", "OpenSandbox cannot forward a socket of the host's.");
    const { config, installation } = this;
    // The server's key does not guard a running sandbox, so each gets a token of its own.
    const token = randomSecret();
    const { id } = await this.#server.ask(v.object({ id: v.string() }), "POST /v1/sandboxes", {
      image: { uri: config.ATHENA_SANDBOX_IMAGE },
      entrypoint: ["bash", "-c", ENTRYPOINT],
      timeout: config.ATHENA_SANDBOX_TIMEOUT_SECS,
      resourceLimits: { cpu: "1", memory: `${config.ATHENA_SANDBOX_MEMORY_MB}Mi` },
      env: {
        EXECD_ACCESS_TOKEN: token,
        JUPYTER_HOST: `http://127.0.0.1:${JUPYTER_PORT}`,
        JUPYTER_TOKEN: randomSecret(),
      },
      metadata: { app: "athena", installation },
      volumes: volumes.map(({ name, at }, index) => ({
        name: `volume-${index}`,
        pvc: { claimName: `athena-${installation}-${name}`, storage: `${config.ATHENA_WORKSPACE_MB}Mi` },
        mountPath: at,
      })),
    });
    const lifecycle = this.#lifecycle(id);
    try {
      const sandbox = new Remote(lifecycle, await lifecycle.ready(token), { id, token, shown: [...shown] });
      await sandbox.keepAlive();
      return sandbox;
    } catch (error) {
      await lifecycle.delete();
      throw error;
    }
  }

  async resume(handle: string): Promise<Sandbox | undefined> {
    const state = v.parse(Handle, JSON.parse(handle));
    const lifecycle = this.#lifecycle(state.id);
    return (await lifecycle.state()) === "running"
      ? new Remote(lifecycle, await lifecycle.execd(state.token), state)
      : undefined;
  }

  async erase(volume: string): Promise<void> {
    const { exitCode, stderr } = await inSandbox(this, { volumes: [{ name: volume, at: WORKSPACE }] }, (sandbox) =>
      sandbox.exec(["find", WORKSPACE, "-mindepth", "1", "-delete"]),
    );
    if (exitCode !== 0) throw new AthenaError("unavailable", `some files could not be deleted: ${stderr}`);
  }
}
