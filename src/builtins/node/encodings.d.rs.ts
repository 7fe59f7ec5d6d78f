type Bytes = ArrayBufferLike | ArrayBufferView
/** An encoding is one of utf8, utf16le, latin1, ascii, hex, base64 and base64url. */
export function encode(text: string, encoding: string): Uint8Array<ArrayBuffer>
export function decode(bytes: Bytes, encoding: string): string
export function utf8Length(text: string): number
export function isUtf8(bytes: Bytes): boolean
export function isAscii(bytes: Bytes): boolean
export function compare(left: Bytes, right: Bytes): number
export function findFirst(bytes: Bytes, sought: Bytes): number | undefined
export function findLast(bytes: Bytes, sought: Bytes): number | undefined
export function btoa(text: string): string
export function atob(text: string): string
