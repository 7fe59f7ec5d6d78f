/** `createRequire`, and the names of the built-in modules. */
declare module 'node:module' {
  export function createRequire(file: string | URL): { (specifier: string): any; resolve(specifier: string): string }
  export function isBuiltin(name: string): boolean
  export const builtinModules: string[]
  global {
    interface ImportMeta { url: string; filename: string; dirname: string; resolve(specifier: string): string }
  }
}
