/** As on the web. */
declare class DOMException extends Error { constructor(message?: string, name?: string); code: number }
