export function moduleNames(): string[]
/** The module's line of exports.txt, without its name. */
export function exportsOf(specifier: string): string | undefined
/** The default export of one of the host's modules. */
export function importModule(specifier: string): unknown
