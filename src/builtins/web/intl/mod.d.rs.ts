export interface Formatter {
  options: object
  format(value?: unknown): string
  formatToParts(value?: unknown): { type: string; value: string }[]
}
export function dateFormat(locales: unknown, options: unknown): Formatter
export function numberFormat(locales: unknown, options: unknown): Formatter
export function collator(locales: unknown, options: unknown): { options: object; compare(left: unknown, right: unknown): number }
export function supportedLocalesOf(locales: unknown): string[]
export function getCanonicalLocales(locales: unknown): string[]
export function supportedValuesOf(key: unknown): string[]
