/** Assertions. */
declare module 'node:assert' {
  type Message = string | Error
  function assert(value: unknown, message?: Message): asserts value
  namespace assert {
    export class AssertionError extends Error { actual: unknown; expected: unknown; operator: string; code: 'ERR_ASSERTION' }
    export function ok(value: unknown, message?: Message): asserts value
    export function fail(message?: Message): never
    export function ifError(value: unknown): void
    export function equal(actual: unknown, expected: unknown, message?: Message): void
    export function notEqual(actual: unknown, expected: unknown, message?: Message): void
    export function strictEqual(actual: unknown, expected: unknown, message?: Message): void
    export function notStrictEqual(actual: unknown, expected: unknown, message?: Message): void
    export function deepEqual(actual: unknown, expected: unknown, message?: Message): void
    export function notDeepEqual(actual: unknown, expected: unknown, message?: Message): void
    export function deepStrictEqual(actual: unknown, expected: unknown, message?: Message): void
    export function notDeepStrictEqual(actual: unknown, expected: unknown, message?: Message): void
    export function match(text: string, pattern: RegExp, message?: Message): void
    export function doesNotMatch(text: string, pattern: RegExp, message?: Message): void
    export function throws(run: () => unknown, expected?: unknown, message?: Message): void
    export function doesNotThrow(run: () => unknown, expected?: unknown, message?: Message): void
    export function rejects(run: Promise<unknown> | (() => Promise<unknown>), expected?: unknown, message?: Message): Promise<void>
    export function doesNotReject(run: Promise<unknown> | (() => Promise<unknown>), expected?: unknown, message?: Message): Promise<void>
    export const strict: typeof assert
  }
  export = assert
}
/** Assertions in which `equal` and `deepEqual` are strict. */
declare module 'node:assert/strict' {
  import assert = require('node:assert')
  export = assert
}
