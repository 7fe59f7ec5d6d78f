/** gzip, deflate and Brotli: at once, with a callback, or as a stream. */
declare module 'node:zlib' {
  import type { Transform } from 'node:stream'
  type Data = string | ArrayBufferView | ArrayBuffer
  type Options = { level?: number; maxOutputLength?: number; params?: Record<number, number> }
  type Done = (error: Error | null, result: Buffer) => void
  type Later = { (data: Data, options: Options, done: Done): void; (data: Data, done: Done): void }
  export function gzipSync(data: Data, options?: Options): Buffer
  export function gunzipSync(data: Data, options?: Options): Buffer
  export function deflateSync(data: Data, options?: Options): Buffer
  export function inflateSync(data: Data, options?: Options): Buffer
  export function deflateRawSync(data: Data, options?: Options): Buffer
  export function inflateRawSync(data: Data, options?: Options): Buffer
  export function unzipSync(data: Data, options?: Options): Buffer
  export function brotliCompressSync(data: Data, options?: Options): Buffer
  export function brotliDecompressSync(data: Data, options?: Options): Buffer
  export const gzip: Later
  export const gunzip: Later
  export const deflate: Later
  export const inflate: Later
  export const deflateRaw: Later
  export const inflateRaw: Later
  export const unzip: Later
  export const brotliCompress: Later
  export const brotliDecompress: Later
  export function createGzip(options?: Options): Transform
  export function createGunzip(options?: Options): Transform
  export function createDeflate(options?: Options): Transform
  export function createInflate(options?: Options): Transform
  export function createDeflateRaw(options?: Options): Transform
  export function createInflateRaw(options?: Options): Transform
  export function createUnzip(options?: Options): Transform
  export function createBrotliCompress(options?: Options): Transform
  export function createBrotliDecompress(options?: Options): Transform
  export function crc32(data: Data, start?: number): number
  export const constants: Record<string, number>
}
