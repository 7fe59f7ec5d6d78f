// The natives are in services/process/node.rs.
export type Request = { argv: string[], cwd?: string, env: Record<string, unknown>, stdio: string[] }
export type Outcome = { exitCode: number | null, signal: string | null }
/** `take` gives no bytes while there are none yet, and undefined at the end. */
export type Source = { take(): Uint8Array | undefined, ready(): Promise<void>, close(): void }
export type Sink = { write(bytes: Uint8Array): Promise<void>, close(): void }
type Failure = { failure?: Error & { code: string } }
export function start(request: Request): Failure
  & { stdin?: Sink, stdout?: Source, stderr?: Source, pid: number, exited: Promise<Outcome>, signal(number: number): boolean }
export function run(request: Request, limits: { input?: Uint8Array, timeout?: number, maxBuffer: number, signal: number }):
  Failure & Outcome & { pid: number, outputs: Uint8Array[], passed?: string }
