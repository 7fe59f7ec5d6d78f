/** Headers in any of their forms. */
type HeadersInit = Headers | Record<string, string> | string[][]
/** As on the web. */
declare class Headers { constructor(init?: HeadersInit); get(name: string): string | null; getSetCookie(): string[]; has(name: string): boolean; set(name: string, value: string): void; append(name: string, value: string): void; delete(name: string): void; forEach(visit: (value: string, name: string) => void): void; keys(): IterableIterator<string>; values(): IterableIterator<string>; entries(): IterableIterator<[string, string]>; [Symbol.iterator](): IterableIterator<[string, string]> }
