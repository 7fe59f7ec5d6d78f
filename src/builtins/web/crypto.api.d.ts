/** Random values, and in `subtle` SHA, HMAC, AES-GCM, PBKDF2 and HKDF. */
declare const crypto: Crypto
/** As on the web. */
declare class Crypto { private constructor(); subtle: SubtleCrypto; randomUUID(): string; getRandomValues<Integers extends ArrayBufferView>(array: Integers): Integers }
