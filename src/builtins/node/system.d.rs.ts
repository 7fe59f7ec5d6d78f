export const global: typeof globalThis
export const arch: string, workspace: string, pid: number, ppid: number, uid: number, gid: number
/** What this run may see of it. */
export function environment(): Record<string, string>
export function machine(): Record<'type' | 'hostname' | 'release' | 'version' | 'machine', string>
  & Record<'uptime' | 'totalmem' | 'freemem', number>
  & { loadavg: number[], processors(): number, account(): Record<'username' | 'homedir' | 'shell', string> | undefined }
export function executable(): string
/** Seconds and nanoseconds. */
export function steadyTime(): [number, number]
/** Of this plugin. */
export function usage(): { bytes: number, bytesLeft: number, microseconds: number }
export function log(isWarning: boolean, line: string): void
