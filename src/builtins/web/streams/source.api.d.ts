/** As on the web. */
declare class ReadableStreamDefaultController<Chunk = any> { desiredSize: number | null; enqueue(chunk: Chunk): void; close(): void; error(reason?: unknown): void }
/** As on the web, but it copies a chunk and does not detach it. */
declare class ReadableByteStreamController { desiredSize: number | null; byobRequest: ReadableStreamBYOBRequest | null; enqueue(chunk: ArrayBufferView): void; close(): void; error(reason?: unknown): void }
/** As on the web. */
declare class ReadableStreamBYOBRequest { view: Uint8Array | null; respond(length: number): void; respondWithNewView(view: ArrayBufferView): void }
