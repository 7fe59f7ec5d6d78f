/** Node's streams, and `pipeline`. */
declare module 'node:stream' {
  import type { Encoding } from 'node:buffer'
  import EventEmitter from 'node:events'
  type Done = (error?: Error | null, result?: any) => void
  type Options<Self> = { objectMode?: boolean; highWaterMark?: number; encoding?: Encoding } & {
    read?(this: Self, size: number): void
    write?(this: Self, chunk: any, encoding: Encoding, done: Done): void
    transform?(this: Self, chunk: any, encoding: Encoding, done: Done): void
    flush?(this: Self, done: Done): void
    final?(this: Self, done: Done): void
  }
  export class Readable extends EventEmitter {
    constructor(options?: Options<Readable>)
    static from(source: Iterable<unknown> | AsyncIterable<unknown>): Readable
    read(size?: number): any
    push(chunk: unknown): boolean
    pipe<Target extends Writable>(target: Target, options?: { end?: boolean }): Target
    setEncoding(encoding: Encoding): this
    pause(): this
    resume(): this
    destroy(error?: Error): this
    toArray(): Promise<any[]>
    [Symbol.asyncIterator](): AsyncIterableIterator<any>
  }
  export class Writable extends EventEmitter {
    constructor(options?: Options<Writable>)
    write(chunk: unknown, encoding?: Encoding | Done, done?: Done): boolean
    end(chunk?: unknown, done?: Done): this
    destroy(error?: Error): this
  }
  export class Duplex extends Readable { constructor(options?: Options<Duplex>) }
  export interface Duplex extends Pick<Writable, 'write'> { end(chunk?: unknown, done?: Done): this }
  export class Transform extends Duplex {}
  export class PassThrough extends Transform {}
  export function pipeline(...stagesAndCallback: [...unknown[], Done]): any
  export function finished(stream: Readable | Writable, done: Done): () => void
}
