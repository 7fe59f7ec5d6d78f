/** `process`, which is also a global in modules. `env` has only HOME, PATH, TMPDIR, TZ, LANG and DSH_HOME, `cwd()` is the workspace, and `exit` throws. */
declare module 'node:process' {
  import type EventEmitter from 'node:events'
  type Output = { write(text: string | Uint8Array): boolean; isTTY: false }
  interface Process extends EventEmitter {
    env: Record<string, string | undefined>
    argv: string[]
    platform: 'linux'
    arch: string
    pid: number
    version: string
    versions: { node: string }
    stdout: Output
    stderr: Output
    hrtime: { (since?: [number, number]): [number, number]; bigint(): bigint }
    cwd(): string
    uptime(): number
    memoryUsage(): { rss: number; heapTotal: number; heapUsed: number }
    nextTick(callback: (...args: any[]) => void, ...args: unknown[]): void
    emitWarning(warning: string | Error): void
    exit(code?: number): never
  }
  global {
    var process: Process
    var global: typeof globalThis
  }
  export = process
}
