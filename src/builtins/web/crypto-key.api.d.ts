/** A secret key. It works only in the plugin that made it. */
declare class CryptoKey { private constructor(); type: 'secret'; extractable: boolean; algorithm: { name: string }; usages: string[] }
