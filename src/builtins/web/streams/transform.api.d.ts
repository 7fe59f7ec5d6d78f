/** As on the web. */
declare class TransformStream<Given = any, Made = any> { constructor(transformer?: { start?(controller: TransformStreamDefaultController<Made>): unknown; transform?(chunk: Given, controller: TransformStreamDefaultController<Made>): unknown; flush?(controller: TransformStreamDefaultController<Made>): unknown; cancel?(reason: any): unknown }, writableStrategy?: QueuingStrategy, readableStrategy?: QueuingStrategy); readable: ReadableStream<Made>; writable: WritableStream<Given> }
/** As on the web. */
declare class TransformStreamDefaultController<Chunk = any> { desiredSize: number | null; enqueue(chunk: Chunk): void; error(reason?: unknown): void; terminate(): void }
