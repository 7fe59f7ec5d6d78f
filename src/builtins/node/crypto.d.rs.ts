export type Digest = { readonly digest: unique symbol }
/** How much to hash, or to fill, in one call. */
export const PIECE_BYTES: number
/** With a key it is an HMAC. */
export function begin(algorithm: string, key?: Uint8Array): Digest
export function copy(digest: Digest): Digest
export function update(digest: Digest, bytes: Uint8Array): void
export function finish(digest: Digest): Uint8Array
export function beginPbkdf2(password: Uint8Array, salt: Uint8Array, algorithm: string, iterations: number, length: number):
  () => Uint8Array | undefined
export function fillRandom(bytes: ArrayBufferView): void
export function randomUUID(): string
export function equalInConstantTime(left: Uint8Array, right: Uint8Array): boolean
