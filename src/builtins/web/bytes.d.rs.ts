/** Whether it is a typed array or a `DataView`, of this plugin or another. */
export function isView(value: unknown): boolean
/** The same, or an `ArrayBuffer`. */
export function isBytes(value: unknown): boolean
export function copyBytes(bytes: unknown, start?: number, end?: number): Uint8Array
/** Copies as much as fits behind `offset`, and gives that length. */
export function copyInto(source: Uint8Array, target: Uint8Array, offset: number): number
/** A view of the same class, buffer and offset. */
export function viewLike(view: unknown, length: number): unknown
export function encodeText(text: string): Uint8Array
/** As UTF-8, without a byte order mark. */
export function decodeText(bytes: Uint8Array): string
/** Gathers bytes outside the heap, so that too many are an error that the plugin survives. Taking them empties it. */
export class Collector {
  add(part: unknown): void
  takeBytes(): Uint8Array
  takeText(): string
  clear(): void
}
/** Lets the host's other work go first. */
export function pause(): Promise<void>
