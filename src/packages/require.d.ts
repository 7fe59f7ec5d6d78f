// What loader.rs gives the host's own scripts.

declare module 'host:require' {
  export function createRequire(importer: string | URL): ((specifier: string) => any) & { resolve(specifier: string): string }
}
