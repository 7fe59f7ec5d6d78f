/** One variant of `Call` in call.rs, named by `syscall`. */
export type Call = { syscall: string, path?: string, dest?: string, [field: string]: unknown }
export function callNow(call: Call, data?: Uint8Array): any
export function callLater(call: Call, data?: Uint8Array): Promise<any>
