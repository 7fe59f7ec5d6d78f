/** Reads pages. For another method, headers or a body, use the global `fetch`. A failure has a `code` that begins with WEB_. */
interface WebService {
  /** One GET of a text, HTML, JSON or XML page, within 30 s. It follows five redirects inside the origin, and cuts the content at 100,000 characters. An error status is a result. */
  fetch(request: { url: string }, signal?: AbortSignal): Promise<{ url: string; statusCode: number; body: { kind: 'html' | 'text'; content: string }; truncated: boolean }>
  /** Always rejects: this host has no search provider. */
  search(request?: unknown): Promise<never>
  /** The built-in provider is always available, so while another one is too, `fetch` fails with WEB_PROVIDER_AMBIGUOUS. */
  registerFetchProvider(provider: { id: string; available(): boolean; fetch(request: { url: string }, signal?: AbortSignal): Promise<unknown> }): Disposer
}
