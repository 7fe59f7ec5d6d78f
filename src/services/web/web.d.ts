/** Reads pages. For another method, headers or a body, use the global `fetch`. A failure has a `code` that begins with WEB_. */
interface WebService {
  /** One GET of a text, HTML, JSON or XML page, within 30 s. It follows five redirects inside the origin, and cuts the content at 100,000 characters. An error status is a result. */
  fetch(request: { url: string }, signal?: AbortSignal): Promise<{ url: string; statusCode: number; body: { kind: 'html' | 'text'; content: string }; truncated: boolean }>
  /** Always rejects: this host has no search provider. */
  search(request?: unknown): Promise<never>
  /** The built-in provider is always available, so while another one is too, `fetch` fails with WEB_PROVIDER_AMBIGUOUS. */
  registerFetchProvider(provider: { id: string; available(): boolean; fetch(request: { url: string }, signal?: AbortSignal): Promise<unknown> }): Disposer
}
/** As on the web, within 30 s, five redirects and a body of 5,000,000 bytes. */
declare function fetch(url: string | URL, init?: { method?: string; headers?: Headers | Record<string, string> | string[][]; body?: string | URLSearchParams | ArrayBuffer | ArrayBufferView | null; redirect?: 'follow' | 'manual' | 'error'; signal?: AbortSignal }): Promise<FetchResponse>
/** What `fetch` gives. The body can be read once. */
type FetchResponse = { ok: boolean; status: number; statusText: string; url: string; redirected: boolean; bodyUsed: boolean; headers: Headers; text(): Promise<string>; json(): Promise<any>; bytes(): Promise<Uint8Array>; arrayBuffer(): Promise<ArrayBuffer> }
/** As on the web. */
declare class Headers { constructor(init?: Headers | Record<string, string> | string[][]); get(name: string): string | null; has(name: string): boolean; set(name: string, value: string): void; append(name: string, value: string): void; delete(name: string): void; forEach(visit: (value: string, name: string) => void): void; keys(): IterableIterator<string>; values(): IterableIterator<string>; entries(): IterableIterator<[string, string]>; [Symbol.iterator](): IterableIterator<[string, string]> }
