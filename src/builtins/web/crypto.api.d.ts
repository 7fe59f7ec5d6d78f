/** Random values. There is no `subtle`. */
declare const crypto: { randomUUID(): string; getRandomValues<Integers extends ArrayBufferView>(array: Integers): Integers }
