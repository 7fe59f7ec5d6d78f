/** The engine's own name for what an object is, such as `Date` or `Map Iterator`. It is empty for a primitive. */
export function kindOf(value: unknown): string
/** How a promise has ended, unless it is pending. */
export function outcomeOf(promise: unknown): { value: unknown; isRejected?: true } | undefined
