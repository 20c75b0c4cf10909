import { type ApiError, errorFrom } from "./api.ts";

const RETRY_MS = 2000;

export interface Subscription<Events> {
  /** Asked for at each connection, so that it can say where to resume. */
  path(): string;
  on: { [Name in keyof Events]: (data: Events[Name]) => void };
  onConnection?(isUp: boolean): void;
  /** The server ended it for good. */
  onClosed?(reason: ApiError): void;
}

/**
 * Follows an event stream until the returned function is called. A hidden tab lets go of its connection,
 * since a browser allows only six to one server.
 */
export function subscribe<Events>({ path, on, onConnection, onClosed }: Subscription<Events>): () => void {
  let source: EventSource | undefined;
  let retry: Timer | undefined;
  const disconnect = (): void => {
    clearTimeout(retry);
    source?.close();
  };
  const stop = (): void => {
    disconnect();
    document.removeEventListener("visibilitychange", connect);
  };
  const connect = (): void => {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(`.${path()}`);
    for (const name in on) source.addEventListener(name, ({ data }) => on[name](JSON.parse(data)));
    source.addEventListener("open", () => onConnection?.(true));
    source.addEventListener("closed", ({ data }) => {
      stop();
      const reason = errorFrom(JSON.parse(data));
      onClosed?.(reason);
    });
    // The browser gives up by itself at the first error page, which a proxy serves during any restart.
    source.addEventListener("error", () => {
      disconnect();
      onConnection?.(false);
      retry = setTimeout(connect, RETRY_MS);
    });
  };
  document.addEventListener("visibilitychange", connect);
  connect();
  return stop;
}
