import { useCallback, useLayoutEffect, useState } from "preact/hooks";
import { get, OUTDATED } from "./api.ts";

export function useWindowEvent<Name extends string>(name: Name, listener: (event: Event) => void): void {
  useLayoutEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  });
}

/** The parts of the address after `#/`. */
export function usePlace(): string[] {
  const [hash, setHash] = useState(location.hash);
  useWindowEvent("hashchange", () => setHash(location.hash));
  return hash.slice(2).split("/");
}

export function go(place: string): void {
  location.hash = `#/${place}`;
}

export interface Resource<Data> {
  data?: Data;
  error?: unknown;
  /** Fetches it again. What is there stays until another answer comes. */
  reload(): void;
}

export function useResource<Data>(path: string): Resource<Data> {
  const [result, setResult] = useState<{ path?: string; data?: Data; error?: unknown }>({});
  const [version, setVersion] = useState(0);
  // A plain effect would wait a frame before it asked.
  useLayoutEffect(() => {
    let wanted = true;
    get<Data>(path).then(
      (data) => wanted && setResult({ path, data }),
      (error: unknown) => wanted && setResult((last) => (last.path === path ? { ...last, error } : { error })),
    );
    return () => {
      wanted = false;
    };
  }, [path, version]);
  const reload = useCallback(() => setVersion((last) => last + 1), []);
  useWindowEvent(OUTDATED, () => result.data !== undefined && reload());
  return { ...result, reload };
}
