/** A body that is a stream needs `duplex: 'half'`. */
type RequestInit = { method?: string; headers?: HeadersInit; body?: BodyInit; redirect?: 'follow' | 'manual' | 'error'; signal?: AbortSignal; duplex?: 'half'; integrity?: string }
/** As on the web. */
declare class Request { constructor(input: string | URL | Request, init?: RequestInit); url: string; method: string; redirect: string; signal: AbortSignal; clone(): Request; headers: Headers; body: ReadableStream<Uint8Array> | null; bodyUsed: boolean; text(): Promise<string>; json(): Promise<any>; bytes(): Promise<Uint8Array>; arrayBuffer(): Promise<ArrayBuffer>; blob(): Promise<Blob>; formData(): Promise<FormData> }
