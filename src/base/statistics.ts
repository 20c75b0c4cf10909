/** The smallest value that at least `share` of them do not exceed, or 0 if there are none. */
export function percentile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.max(0, Math.ceil(values.length * share) - 1)] ?? 0;
}

/** The share of the items that pass `test`, or 0 if there are none. */
export function shareOf<Item>(items: readonly Item[], test: (item: Item) => boolean): number {
  return items.length === 0 ? 0 : items.filter(test).length / items.length;
}

export function percent(share: number): string {
  return `${Number((share * 100).toFixed(1))}%`;
}

/** In the order of their keys. */
export function groupsOf<Item, Key extends object>(
  items: readonly Item[],
  keyOf: (item: Item) => Key,
): Array<[Key, Item[]]> {
  const groups = new Map<string, [Key, Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    groups.getOrInsertComputed(JSON.stringify(key), () => [key, []])[1].push(item);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, group]) => group);
}
