export type ErrorCode =
  | "invalid"
  | "unauthorized"
  | "forbidden"
  | "forbidden_host"
  | "not_found"
  | "already_exists"
  | "conflict"
  | "too_large"
  | "limit"
  | "model"
  | "storage"
  | "unavailable"
  | "internal";

/** A failure whose message was written for whoever must act on it: the caller, the operator or the model. */
export class AthenaError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function invalid(message: string): AthenaError {
  return new AthenaError("invalid", message);
}

export function notFound(message: string): AthenaError {
  return new AthenaError("not_found", message);
}

/** Only the message: an error object can carry a URL with a token in it. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system or SQLite code of an error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
