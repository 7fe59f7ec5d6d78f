/** Facts about the machine. */
declare module 'node:os' {
  export function homedir(): string
  export function tmpdir(): string
  export function hostname(): string
  export function platform(): string
  export function arch(): string
  export function type(): string
  export function release(): string
  export function version(): string
  export function machine(): string
  export function endianness(): string
  export function totalmem(): number
  export function freemem(): number
  export function uptime(): number
  export function availableParallelism(): number
  export function cpus(): { model: string; speed: number }[]
  export function userInfo(): { uid: number; gid: number; username: string; homedir: string }
  export const EOL: '\n'
  export const constants: Record<'errno' | 'signals', Record<string, number>>
}
