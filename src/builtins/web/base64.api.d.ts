/** In a module, as on the web: each character is a byte. In a function body, the Base64 of a string's UTF-8. */
declare function btoa(text: string): string
/** In a module, as on the web: each character is a byte. In a function body, it decodes either alphabet as UTF-8. */
declare function atob(base64: string): string
