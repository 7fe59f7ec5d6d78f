export function newBoundary(): string
/** The head and the text of a field. */
export function fieldPart(name: string, text: string): Uint8Array
export function fileHead(name: string, fileName: string, type: string): Uint8Array
export function parseParts(bytes: Uint8Array, boundary: string): { name: string; fileName?: string; type: string; content: Uint8Array }[]
