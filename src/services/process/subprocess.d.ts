/** Runs programs without a shell and without a timeout. Nothing confines them. They end when the plugin stops. */
interface SubprocessService {
  /** The path of a program, looked up on the child's PATH. Rejects if there is none. */
  resolveExecutable(command: string, env?: Record<string, string | undefined>, signal?: AbortSignal): Promise<string>
  /** Starts `argv[0]`. @param request `graceMs` is the time between SIGTERM and SIGKILL. */
  spawn(request: { argv: string[]; cwd?: string; stdio: { stdin: 'ignore' | 'pipe' | { data: string }; stdout: OutputMode; stderr: OutputMode }; graceMs: number; env?: Record<string, string | undefined>; signal?: AbortSignal }): SubprocessHandle
}
/** An object collects the last `maxBytes`. `inherit` goes to the host's stderr. */
type OutputMode = 'pipe' | 'inherit' | { maxBytes: number; spill?: { maxBytes: number } }
/** A child and its process group. */
interface SubprocessHandle {
  /** -1 if it could not start. */
  pid: number
  /** Rejects only if it could not start, with the `code` ENOENT or EACCES. */
  done: Promise<ProcessOutcome>
  /** The streams that are collected. Offsets count bytes from the start, and reading consumes nothing. */
  collected: Partial<Record<'stdout' | 'stderr', { readFrom(offset: number): { text: string; nextOffset: number; lossy: boolean; spillPath?: string } }>>
  /** Only for `pipe`. Its events are drain, error and close. */
  stdin?: StreamEvents & { write(chunk: string | Uint8Array, written?: (error?: Error) => void): boolean; end(chunk?: string | Uint8Array): void; destroy(): void }
  /** Only for `pipe`. */
  stdout?: ChildOutput
  /** Only for `pipe`. */
  stderr?: ChildOutput
  /** Sends SIGTERM to the group, and SIGKILL after `graceMs`. */
  terminate(): void
  /** true once the whole group is gone; false if the signal fires first. */
  waitForExit(signal?: AbortSignal): Promise<boolean>
}
/** The listeners of a pipe. */
type StreamEvents = Record<'on' | 'once' | 'off', (event: string, listener: (value: any) => void) => unknown>
/** A pipe from a child, held back until it is read. Its events are data, end, error and close. */
type ChildOutput = StreamEvents & AsyncIterable<Bytes | string> & { setEncoding(encoding: 'utf8'): ChildOutput; pause(): void; resume(): void; destroy(): void }
