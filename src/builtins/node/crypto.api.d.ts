/** Hashes, HMAC, PBKDF2, HKDF and random values. Ciphers are in `crypto.subtle`. */
declare module 'node:crypto' {
  import type { Encoding } from 'node:buffer'
  type Data = string | ArrayBufferView | ArrayBuffer
  export interface Hmac {
    update(data: Data, encoding?: Encoding): this
    digest(): Buffer
    digest(encoding: Encoding): string
  }
  export interface Hash extends Hmac { copy(): Hash }
  export function createHash(algorithm: string): Hash
  export function createHmac(algorithm: string, key: Data): Hmac
  export function hash(algorithm: string, data: Data, encoding?: Encoding): string
  export function getHashes(): string[]
  export function pbkdf2Sync(secret: Data, salt: Data, iterations: number, length: number, algorithm: string): Buffer
  export function pbkdf2(secret: Data, salt: Data, iterations: number, length: number, algorithm: string, done: (error: Error | null, key: Buffer) => void): void
  export function hkdfSync(algorithm: string, key: Data, salt: Data, info: Data, length: number): ArrayBuffer
  export function randomBytes(size: number): Buffer
  export function randomFillSync<Target extends ArrayBufferView>(target: Target, offset?: number, size?: number): Target
  export function randomInt(minOrMax: number, max?: number): number
  export function randomUUID(): string
  export function timingSafeEqual(left: ArrayBufferView, right: ArrayBufferView): boolean
  export const webcrypto: typeof crypto
  export const subtle: typeof crypto.subtle
}
