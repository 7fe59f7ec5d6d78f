/** Other programs. A synchronous call holds up every plugin, and counts as running without a pause. Needs `--allow shell`. */
declare module 'node:child_process' {
  import type { Encoding } from 'node:buffer'
  import type EventEmitter from 'node:events'
  import type { Readable, Writable } from 'node:stream'
  type Options = { cwd?: string; env?: Record<string, string | undefined>; shell?: boolean | string; stdio?: string | string[]; timeout?: number; maxBuffer?: number; signal?: AbortSignal; encoding?: Encoding | 'buffer'; input?: string | Uint8Array }
  type Done = (error: (Error & { code?: number | string }) | null, stdout: string, stderr: string) => void
  export interface ChildProcess extends EventEmitter {
    pid?: number
    exitCode: number | null
    stdin: Writable
    stdout: Readable
    stderr: Readable
    kill(signal?: string | number): boolean
  }
  export function spawn(program: string, args?: readonly string[] | Options, options?: Options): ChildProcess
  export function exec(command: string, options?: Options | Done, done?: Done): ChildProcess
  export function execFile(program: string, args?: readonly string[] | Options | Done, options?: Options | Done, done?: Done): ChildProcess
  export function spawnSync(program: string, args?: readonly string[] | Options, options?: Options): { status: number | null; signal: string | null; stdout: any; stderr: any; error?: Error }
  export function execSync(command: string, options: Options & { encoding: Encoding }): string
  export function execSync(command: string, options?: Options): Buffer
  export function execFileSync(program: string, args: readonly string[], options: Options & { encoding: Encoding }): string
  export function execFileSync(program: string, args?: readonly string[], options?: Options): Buffer
}
