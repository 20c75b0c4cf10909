// The entry point of the thread that sends one large file. It answers with what went wrong, if anything.
import { messageOf } from "../../base/errors.ts";
import { answerJob } from "../../base/thread.ts";
import { type BotSettings, retryAfterMs, statusOf } from "./api.ts";
import { type Upload, uploadHere } from "./upload.ts";

answerJob(({ settings, what }: { settings: BotSettings; what: Upload }) =>
  uploadHere(settings, what).then(
    () => undefined,
    (error: unknown) => ({ message: messageOf(error), status: statusOf(error), retryAfterMs: retryAfterMs(error) }),
  ),
);
