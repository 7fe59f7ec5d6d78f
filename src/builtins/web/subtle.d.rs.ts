export function upperCase(text: unknown): string
export function digest(hash: string, data: unknown): Uint8Array
export function hmac(hash: string, key: Uint8Array, data: unknown): Uint8Array
export function isEqual(left: unknown, right: unknown): boolean
/** Gives nothing if decrypting finds the wrong tag. */
export function gcm(
  message: { encrypts: boolean; key: Uint8Array; iv: unknown; additionalData: unknown; tagBytes: number; data: unknown },
): Uint8Array | undefined
/** Each call of the result does some of the work, and the last gives the key. */
export function pbkdf2(hash: string, password: Uint8Array, salt: unknown, iterations: number, length: number): () => Uint8Array | undefined
export function toBase64Url(bytes: Uint8Array): string
export function fromBase64Url(text: unknown): Uint8Array | undefined
