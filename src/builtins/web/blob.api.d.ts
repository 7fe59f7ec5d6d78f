/** As on the web. */
declare class Blob { constructor(parts?: (string | Blob | ArrayBuffer | ArrayBufferView)[], options?: { type?: string }); size: number; type: string; slice(start?: number, end?: number, type?: string): Blob; text(): Promise<string>; bytes(): Promise<Uint8Array>; arrayBuffer(): Promise<ArrayBuffer>; stream(): ReadableStream<Uint8Array> }
/** As on the web. */
declare class File extends Blob { constructor(parts: (string | Blob | ArrayBuffer | ArrayBufferView)[], name: string, options?: { type?: string; lastModified?: number }); name: string; lastModified: number }
