/** `isatty`, which is always false. */
declare module 'node:tty' {
  export function isatty(descriptor: number): boolean
}
