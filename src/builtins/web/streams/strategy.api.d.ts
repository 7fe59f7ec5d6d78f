/** How much a stream queues. */
type QueuingStrategy = { highWaterMark?: number; size?(chunk: any): number }
/** As on the web. */
declare class CountQueuingStrategy { constructor(init: { highWaterMark: number }); highWaterMark: number; size(chunk: any): number }
/** As on the web. */
declare class ByteLengthQueuingStrategy { constructor(init: { highWaterMark: number }); highWaterMark: number; size(chunk: any): number }
