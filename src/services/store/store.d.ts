/** JSON values under string keys, which outlast the host and can be searched. */
interface StoreService {
  /** Any plugin that knows the name gets the same store. @param name A lower-case letter, then up to 127 of those, digits or `-`. */
  open(name: string): Store
}
/** One plugin's calls take effect in order. A key may have 1 KiB, a value 4 MiB and a store 256 MiB. */
interface Store {
  /** The value, or `undefined`. */
  get(key: string): Promise<any>
  /** Resolves when the value, which must be plain JSON, is on disk. */
  set(key: string, value: unknown): Promise<void>
  /** Whether the key was there. */
  delete(key: string): Promise<boolean>
  /** Stores and gives what `change` returns, as one step, against other hosts too. @param change Not async. It gets the old value or `undefined`. */
  update<T>(key: string, change: (old: any) => T): Promise<T>
  /** In the order of the keys' bytes; 100 by default. For the next page, pass the last key as `after`. */
  list(options?: { prefix?: string; after?: string; limit?: number; reverse?: boolean }): Promise<StoreEntry[]>
  /** The values with any word of the query in any of their strings, the best first; 10 by default. Words match whole, so "cat" misses "cats". Chinese works too. */
  search(query: string, options?: { limit?: number }): Promise<(StoreEntry & { score: number })[]>
}
/** A key with its value. */
type StoreEntry = { key: string; value: any }
