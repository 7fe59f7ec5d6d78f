export type Parts = Record<string, string>
export function parse(input: unknown, base?: unknown): Parts | undefined
export function change(href: string, part: string, text: unknown): Parts
/** As `${value}`, with U+FFFD for each lone surrogate. */
export function wellFormed(value: unknown): string
/** It passes over a leading question mark. */
export function decodeQuery(query: unknown): string[][]
export function encodeQueryPart(part: string): string
