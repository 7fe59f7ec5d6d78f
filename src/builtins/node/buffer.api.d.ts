/** `Buffer`, which is also a global in modules. */
declare module 'node:buffer' {
  export type Encoding = 'utf8' | 'utf-8' | 'hex' | 'base64' | 'base64url' | 'latin1' | 'binary' | 'ascii' | 'utf16le' | 'ucs2'
  type NumberKind = `${'U' | ''}Int8` | `${'UInt16' | 'Int16' | 'UInt32' | 'Int32' | 'Float' | 'Double'}${'LE' | 'BE'}`
  type BigKind = `Big${'U' | ''}Int64${'LE' | 'BE'}`
  type Readers = Record<`read${NumberKind}`, (offset?: number) => number> & Record<`read${BigKind}`, (offset?: number) => bigint>
  type Writers = Record<`write${NumberKind}`, (value: number, offset?: number) => number> & Record<`write${BigKind}`, (value: bigint, offset?: number) => number>
  export interface Buffer extends Uint8Array<ArrayBuffer>, Readers, Writers {
    toString(encoding?: Encoding, start?: number, end?: number): string
    toJSON(): { type: 'Buffer'; data: number[] }
    write(text: string, offset?: number | Encoding, length?: number | Encoding, encoding?: Encoding): number
    equals(other: Uint8Array): boolean
    compare(other: Uint8Array): -1 | 0 | 1
    copy(target: Uint8Array, targetStart?: number, start?: number, end?: number): number
    slice(start?: number, end?: number): Buffer
    subarray(start?: number, end?: number): Buffer
    fill(value: string | number | Uint8Array, start?: number, end?: number, encoding?: Encoding): this
    indexOf(value: string | number | Uint8Array, offset?: number, encoding?: Encoding): number
    lastIndexOf(value: string | number | Uint8Array, offset?: number, encoding?: Encoding): number
    includes(value: string | number | Uint8Array, offset?: number, encoding?: Encoding): boolean
  }
  interface BufferClass {
    from(text: string, encoding?: Encoding): Buffer
    from(bytes: ArrayBufferLike | ArrayLike<number>, offset?: number, length?: number): Buffer
    alloc(size: number, fill?: string | number | Uint8Array, encoding?: Encoding): Buffer
    allocUnsafe(size: number): Buffer
    concat(parts: readonly Uint8Array[], length?: number): Buffer
    compare(left: Uint8Array, right: Uint8Array): -1 | 0 | 1
    byteLength(data: string | ArrayBufferView | ArrayBufferLike, encoding?: Encoding): number
    isBuffer(value: unknown): value is Buffer
    isEncoding(name: string): name is Encoding
    [Symbol.hasInstance](value: unknown): value is Buffer
  }
  export const Buffer: BufferClass
  export function isUtf8(bytes: ArrayBufferView | ArrayBuffer): boolean
  export function isAscii(bytes: ArrayBufferView | ArrayBuffer): boolean
  global {
    type Buffer = import('node:buffer').Buffer
    var Buffer: BufferClass
  }
}
