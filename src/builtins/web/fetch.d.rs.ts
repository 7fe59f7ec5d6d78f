export interface Upload {
  /** Without bytes it ends the body. It gives false once the request is over. */
  write(bytes?: Uint8Array): Promise<boolean>
  fail(): void
}
export interface Head {
  url: string
  redirected: boolean
  status: number
  statusText: string
  headers: string[][]
  /** The body of a `data:` URL. */
  bytes?: Uint8Array
  feed?: import('./body.js').Feed
}
export function checkGrant(): void
export function send(request: {
  url: string; method: string; redirect: string; signal: unknown; headers: string[][]; body?: Uint8Array; isStreamed: boolean
}): { head: Promise<Head>; upload?: Upload }
export function matchesIntegrity(bytes: Uint8Array, integrity: string): boolean
