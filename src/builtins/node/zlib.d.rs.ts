/** It gives how much it has read and its output, or nothing once it has no use for more of this input. */
export type Step = (input: Uint8Array, isLast: boolean) => [number, Uint8Array] | undefined
export function begin(format: string, compresses: boolean, level?: number): Step
export function crc32(bytes: Uint8Array, start: number): number
