/** As on the web. */
declare class CompressionStream { constructor(format: 'gzip' | 'deflate' | 'deflate-raw' | 'brotli'); readable: ReadableStream<Uint8Array>; writable: WritableStream<ArrayBuffer | ArrayBufferView> }
/** As on the web. */
declare class DecompressionStream { constructor(format: 'gzip' | 'deflate' | 'deflate-raw' | 'brotli'); readable: ReadableStream<Uint8Array>; writable: WritableStream<ArrayBuffer | ArrayBufferView> }
