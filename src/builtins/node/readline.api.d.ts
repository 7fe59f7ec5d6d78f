/** `createInterface`, which gives the lines of a stream. */
declare module 'node:readline' {
  import type { EventEmitter } from 'node:events'
  import type { Readable } from 'node:stream'
  export function createInterface(options: { input: Readable; crlfDelay?: number; signal?: AbortSignal }): EventEmitter & AsyncIterable<string> & { close(): void }
}
