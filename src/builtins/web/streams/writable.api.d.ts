/** As on the web. */
declare class WritableStream<Chunk = any> { constructor(sink?: { start?(controller: WritableStreamDefaultController): unknown; write?(chunk: Chunk, controller: WritableStreamDefaultController): unknown; close?(): unknown; abort?(reason: any): unknown }, strategy?: QueuingStrategy); locked: boolean; getWriter(): WritableStreamDefaultWriter<Chunk>; close(): Promise<void>; abort(reason?: unknown): Promise<void> }
/** As on the web. */
declare class WritableStreamDefaultWriter<Chunk = any> { ready: Promise<void>; closed: Promise<void>; desiredSize: number | null; write(chunk: Chunk): Promise<void>; close(): Promise<void>; abort(reason?: unknown): Promise<void>; releaseLock(): void }
/** As on the web. */
declare class WritableStreamDefaultController { signal: AbortSignal; error(reason?: unknown): void }
