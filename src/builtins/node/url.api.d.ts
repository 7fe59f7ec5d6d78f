/** `URL`, file addresses, and the older `parse`, `format` and `resolve`. */
declare module 'node:url' {
  type Parts = Record<'protocol' | 'auth' | 'host' | 'hostname' | 'port' | 'pathname' | 'search' | 'path' | 'hash', string | null> & { href: string; query: any }
  export import URL = globalThis.URL
  export import URLSearchParams = globalThis.URLSearchParams
  export function fileURLToPath(url: string | URL): string
  export function pathToFileURL(path: string): URL
  export function parse(url: string, parseQuery?: boolean): Parts
  export function format(url: string | URL | Partial<Parts>): string
  export function resolve(from: string, to: string): string
  export function domainToASCII(domain: string): string
}
