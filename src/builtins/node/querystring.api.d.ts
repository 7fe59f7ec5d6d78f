/** Query strings as objects. */
declare module 'node:querystring' {
  export function parse(text: string, separator?: string, equals?: string): Record<string, string | string[] | undefined>
  export function stringify(fields: Record<string, unknown>, separator?: string, equals?: string): string
  export function escape(text: string): string
  export function unescape(text: string): string
}
