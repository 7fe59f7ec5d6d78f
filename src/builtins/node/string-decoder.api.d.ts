/** `StringDecoder`, for text that arrives in pieces. */
declare module 'node:string_decoder' {
  import type { Encoding } from 'node:buffer'
  export class StringDecoder {
    constructor(encoding?: Encoding)
    write(bytes: ArrayBufferView): string
    end(bytes?: ArrayBufferView): string
  }
}
