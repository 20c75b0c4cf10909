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

export async function send(method: string, path: string, body?: object, headers?: HeadersInit): Promise<Response> {
  const response = await fetch(`.${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(unreachable);
  if (response.ok) return response;
  // An answer that is not JSON is a proxy's.
  throw errorFrom(await response.json().catch(unreachable));
}

export async function get<Answer>(path: string): Promise<Answer> {
  return (await send("GET", path)).json();
}

export async function post<Answer>(path: string, body?: object): Promise<Answer> {
  return (await send("POST", path, body)).json();
}
