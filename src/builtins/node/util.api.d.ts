/** `inspect`, `format`, `promisify`, `parseArgs` and the like. */
declare module 'node:util' {
  export * as types from 'node:util/types'
  export import TextEncoder = globalThis.TextEncoder
  export import TextDecoder = globalThis.TextDecoder
  export function inspect(value: unknown, options?: { depth?: number | null; breakLength?: number; compact?: boolean | number; sorted?: boolean; maxArrayLength?: number | null }): string
  export function format(...values: unknown[]): string
  export function promisify(original: Function): (...args: any[]) => Promise<any>
  export function callbackify(original: (...args: any[]) => Promise<unknown>): (...args: any[]) => void
  export function inherits(child: Function, parent: Function): void
  export function deprecate<Original extends Function>(original: Original, message: string): Original
  export function isDeepStrictEqual(left: unknown, right: unknown): boolean
  export function stripVTControlCharacters(text: string): string
  export function styleText(style: string | string[], text: string): string
  export function parseArgs(config: { args: string[]; options?: Record<string, { type: 'string' | 'boolean'; short?: string; multiple?: boolean; default?: unknown }>; allowPositionals?: boolean; strict?: boolean }): { values: Record<string, any>; positionals: string[] }
}
