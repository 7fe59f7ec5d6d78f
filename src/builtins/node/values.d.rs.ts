/** The engine's own name for what an object is, such as `Date` or `Map Iterator`. It is empty for a primitive. */
export function kindOf(value: unknown): string
/** How a promise has ended, unless it is pending. */
export function outcomeOf(promise: unknown): { value: unknown; isRejected?: true } | undefined
/** Whether it is another plugin's. */
export function isForeign(value: unknown): boolean
/** As `new Uint8Array`, which would take another plugin's buffer for an empty list. */
export function viewOf(buffer: ArrayBufferLike, offset?: number, length?: number): Uint8Array
