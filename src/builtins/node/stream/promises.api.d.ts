/** `pipeline` and `finished`, to be awaited. */
declare module 'node:stream/promises' {
  export function pipeline(...stages: unknown[]): Promise<any>
  export function finished(stream: import('node:stream').Readable | import('node:stream').Writable): Promise<void>
}
