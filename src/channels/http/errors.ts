import * as v from "valibot";
import { AthenaError, type ErrorCode, messageOf } from "../../base/errors.ts";
import { Busy } from "../../engine/intake/admission.ts";
import { explainStorage } from "../../store/db.ts";
import type { Log } from "../../telemetry/log.ts";

const STATUS: Record<ErrorCode, number> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  forbidden_host: 403,
  not_found: 404,
  already_exists: 409,
  conflict: 409,
  too_large: 413,
  limit: 429,
  storage: 500,
  internal: 500,
  model: 502,
  unavailable: 503,
};

export const ErrorBody = v.object({ error: v.object({ code: v.picklist(Object.keys(STATUS)), message: v.string() }) });

/** An error that was not written for a caller goes to the log instead. */
export function errorBody(thrown: unknown, log: Log): { error: { code: ErrorCode; message: string } } {
  const error = explainStorage(thrown);
  if (!(error instanceof AthenaError)) {
    log.error(`a request crashed: ${error instanceof Error ? error.stack : messageOf(error)}`);
    return { error: { code: "internal", message: "a fault in Athena; its log has the details" } };
  }
  if (error.code === "storage") log.error(error.message);
  return { error: { code: error.code, message: error.message } };
}

export function errorResponse(thrown: unknown, log: Log): Response {
  const body = errorBody(thrown, log);
  const { code } = body.error;
  const response = Response.json(body, { status: STATUS[code] });
  if (code === "unauthorized") response.headers.set("www-authenticate", "Bearer");
  if (thrown instanceof Busy) response.headers.set("retry-after", String(thrown.retrySeconds));
  return response;
}
