/** In lower case. */
export function headerName(name: unknown): string
/** Without the white space around it. */
export function headerValue(value: unknown, name: string): string
/** The usual methods in upper case. */
export function methodName(method: unknown): string
export function statusText(text: unknown): string
/** In lower case, or empty if it has more than printable ASCII. */
export function blobType(type: unknown): string
export function mediaType(text: string): { essence: string; boundary?: string; text: string } | undefined
