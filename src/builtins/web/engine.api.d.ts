/** As on the web. */
declare function queueMicrotask(callback: () => void): void
/** A steady clock, in milliseconds. */
declare const performance: { now(): number; timeOrigin: number }
