export function moduleNames(): string[]
/** The module's line of exports.txt, without its name. */
export function exportsOf(specifier: string): string | undefined
/** The default export of one of the host's modules. */
export function importModule(specifier: string): any
/** The namespace of a row of the table, for a script that needs it only now and then. */
export function importScript(path: string): any
