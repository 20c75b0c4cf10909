// The public HTTP API, with the cookie for credentials. Addresses are relative, so the app also works under a path.

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Refusal {
  error: { code: string; message: string };
}

/** Dispatched on the window when the server no longer knows this browser. */
export const SIGNED_OUT = "athena-signed-out";

/** Dispatched on the window when what was fetched may be out of date. */
export const OUTDATED = "athena-outdated";

export function outdate(): void {
  dispatchEvent(new Event(OUTDATED));
}

/** The browser's tabs share one cookie, so each tells the others when it has changed something. */
const otherTabs = new BroadcastChannel(OUTDATED);
otherTabs.addEventListener("message", outdate);

export function errorFrom({ error }: Refusal): ApiError {
  if (error.code === "unauthorized") dispatchEvent(new Event(SIGNED_OUT));
  return new ApiError(error.code, error.message);
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

function unreachable(): never {
  throw new ApiError("unreachable", "Athena cannot be reached right now");
}

function proxyError(status: number): ApiError {
  if (status === 413)
    return new ApiError(
      "too_large",
      "this is too large for the proxy in front of Athena. In nginx, raise client_max_body_size",
    );
  const cause = status >= 502 ? "is down or does not answer its proxy" : "is behind a proxy that refused this";
  return new ApiError("unreachable", `Athena ${cause} (HTTP ${status})`);
}

export async function send(method: string, path: string, body?: object, headers?: HeadersInit): Promise<Response> {
  const response = await fetch(`.${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(unreachable);
  if (!response.ok) {
    const answer: Partial<Refusal> | null = await response.json().catch(() => null);
    throw answer?.error?.message ? errorFrom({ error: answer.error }) : proxyError(response.status);
  }
  if (method !== "GET") otherTabs.postMessage(null);
  return response;
}

export async function get<Answer>(path: string): Promise<Answer> {
  return (await send("GET", path)).json();
}

export async function post<Answer>(path: string, body?: object): Promise<Answer> {
  return (await send("POST", path, body)).json();
}
