// One connection to Discord's gateway. The library keeps it alive, and is not allowed to reconnect:
// it would do so twice a second for ever, and forget the session whenever the network fails.
import {
  CloseCodes,
  DefaultWebSocketManagerOptions,
  type FetchingStrategyOptions,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";

const MAX_BATCH = 100;

export type Session = Pick<SessionInfo, "sessionId" | "resumeURL" | "sequence">;
export type Login = Pick<FetchingStrategyOptions, "token" | "intents" | "gatewayInformation">;

export interface Dispatch {
  t: string;
  s: number;
  d: unknown;
}

export interface Ending {
  /** The close code, if the socket was closed from outside. */
  code?: number;
  reason?: string;
  /** Discord was reached, and will not resume this session. */
  isSessionLost?: boolean;
}

export class Socket extends WebSocketShard {
  readonly #ending = Promise.withResolvers<Ending>();
  readonly ended = this.#ending.promise;
  readonly #waiting: Dispatch[] = [];
  #wake = (): void => undefined;
  #wasGreeted = false;
  #isClosing = false;

  /** Resumes `session`, or else identifies. */
  constructor(login: Login, session: Session | undefined) {
    // The library's copy moves before an event is handled, so it serves only for heartbeats.
    let received: SessionInfo | null = session ? { ...session, shardId: 0, shardCount: 1 } : null;
    super(
      {
        options: { ...DefaultWebSocketManagerOptions, ...login, shardCount: 1 },
        retrieveSessionInfo: () => received,
        updateSessionInfo: (_shard, info) => void (received = info),
        waitForIdentify: async () => undefined,
      },
      0,
    );
    this.on(WebSocketShardEvents.Hello, () => void (this.#wasGreeted = true));
    this.on(WebSocketShardEvents.Dispatch, (dispatch) => {
      this.#waiting.push(dispatch);
      this.#wake();
    });
    // Each error is followed by a close, whose code says more.
    this.on(WebSocketShardEvents.Error, () => undefined);
    this.connect().catch(() => undefined);
  }

  /** What has arrived since the last batch, until the connection ends. */
  async *batches(): AsyncGenerator<Dispatch[]> {
    while (this.#waiting.length > 0 || !this.#isClosing) {
      if (this.#waiting.length > 0) yield this.#waiting.splice(0, MAX_BATCH);
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  /** Every way in which the library gives up a connection leads here. */
  override async destroy({ code, reason, recover }: WebSocketShardDestroyOptions = {}): Promise<void> {
    if (this.#isClosing) return;
    this.#isClosing = true;
    const isSessionLost = this.#wasGreeted && recover === WebSocketShardDestroyRecovery.Reconnect;
    this.#ending.resolve({ code, reason, isSessionLost });
    this.#wake();
    // Closing with 1000 would end the session.
    await super.destroy({ code: CloseCodes.Resuming });
  }
}
