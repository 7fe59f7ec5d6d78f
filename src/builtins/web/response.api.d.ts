/** The head of a response. */
type ResponseInit = { status?: number; statusText?: string; headers?: HeadersInit }
/** As on the web. */
declare class Response { constructor(body?: BodyInit, init?: ResponseInit); static json(value: unknown, init?: ResponseInit): Response; static redirect(url: string | URL, status?: number): Response; static error(): Response; ok: boolean; status: number; statusText: string; url: string; redirected: boolean; clone(): Response; headers: Headers; body: ReadableStream<Uint8Array> | null; bodyUsed: boolean; text(): Promise<string>; json(): Promise<any>; bytes(): Promise<Uint8Array>; arrayBuffer(): Promise<ArrayBuffer>; blob(): Promise<Blob>; formData(): Promise<FormData> }
