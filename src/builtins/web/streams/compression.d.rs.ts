/** Each step takes some of `input` from `offset` on. It gives nothing once it needs more input or has finished. */
export function openCodec(format: string, compresses: boolean):
  (input: Uint8Array, offset: number, isLast: boolean) => { read: number; piece: Uint8Array } | undefined
