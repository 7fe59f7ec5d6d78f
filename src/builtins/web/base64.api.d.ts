/** The Base64 of a string's UTF-8 bytes. */
declare function btoa(text: string): string
/** Decodes Base64 of either alphabet as UTF-8. */
declare function atob(base64: string): string
