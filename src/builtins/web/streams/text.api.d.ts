/** As on the web. */
declare class TextEncoderStream { readable: ReadableStream<Uint8Array>; writable: WritableStream<string> }
/** As on the web. */
declare class TextDecoderStream { constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }); readable: ReadableStream<string>; writable: WritableStream<ArrayBuffer | ArrayBufferView> }
