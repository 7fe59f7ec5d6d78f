/** POSIX paths. A relative one starts from the workspace. */
declare module 'node:path' {
  type Parts = { root: string; dir: string; base: string; ext: string; name: string }
  export function join(...parts: string[]): string
  export function resolve(...parts: string[]): string
  export function normalize(path: string): string
  export function dirname(path: string): string
  export function extname(path: string): string
  export function basename(path: string, suffix?: string): string
  export function relative(from: string, to: string): string
  export function isAbsolute(path: string): boolean
  export function parse(path: string): Parts
  export function format(parts: Partial<Parts>): string
  export const sep: '/'
  export const delimiter: ':'
  export const posix: typeof import('node:path')
}
/** The same as `node:path`. */
declare module 'node:path/posix' {
  export * from 'node:path'
}
