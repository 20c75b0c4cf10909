/** A request to a messenger that failed. Its message holds no token. */
export class WireError extends Error {
  constructor(
    message: string,
    /** As in HTTP. Undefined when the messenger gave no answer. */
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof WireError && statuses.some((status) => status === error.status);
}

/** Whether the same request would be refused again. */
export function isRefusal(error: unknown): boolean {
  return hasStatus(error, 400, 403, 413);
}

export function retryAfterMs(error: unknown): number | undefined {
  return error instanceof WireError ? error.retryAfterMs : undefined;
}
