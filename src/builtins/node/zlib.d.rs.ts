/** A step takes all the input that is left. It gives how much it has read and its output, or nothing at the end. */
export function begin(format: string, compresses: boolean, level?: number): (input: Uint8Array) => [number, Uint8Array] | undefined
export function crc32(bytes: Uint8Array, start: number): number
