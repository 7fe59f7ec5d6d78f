/** As on the web. */
declare class TextEncoder { encoding: string; encode(text?: string): Uint8Array; encodeInto(text: string, destination: Uint8Array): { read: number; written: number } }
/** As on the web. */
declare class TextDecoder { constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }); encoding: string; fatal: boolean; ignoreBOM: boolean; decode(bytes?: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string }
