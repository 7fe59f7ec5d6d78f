/** Runs commands in bash, or in sh where there is none. Nothing confines them. They end when the plugin stops. */
interface ShellService {
  /** A copy of the request with its defaults filled in. `run` and `start` do that too. */
  resolve(request: ShellRequest): ShellRequest
  /** Runs a command to its end. A failing status, a timeout and an abort are all results. */
  run(request: ShellRequest): Promise<ProcessOutcome & { timedOut: boolean; aborted: boolean; timeoutMs: number; stdout: ShellOutput; stderr: ShellOutput }>
  /** Starts a command in the background, with no timeout. */
  start(request: ShellRequest): ShellProcess
}
/** Pass outside text in `env` or `stdin`, never spliced into `command`. The defaults are the workspace, 60,000 ms (at most 600,000) and 64,000 bytes. */
type ShellRequest = { command: string; workdir?: string; timeoutMs?: number; stdoutMaxBytes?: number; stdin?: string; env?: Record<string, string | undefined>; dshEnv?: Record<string, string | undefined>; signal?: AbortSignal; sandboxPolicy?: SandboxPolicy }
/** The end of a stream. If it is `truncated`, a child may find all of it at `spillPath`. */
type ShellOutput = { text: string; truncated: boolean; spillPath?: string }
/** A status, or the name of the signal that ended the child. */
type ProcessOutcome = { exitCode: number | null; signal: string | null }
/** A command in the background. */
interface ShellProcess {
  /** `completed` covers any exit status. */
  status: 'running' | 'completed' | 'killed'
  /** null until it has exited. */
  exitCode: number | null
  /** null unless a signal has ended it. */
  signal: string | null
  /** Never rejects. */
  done: Promise<void>
  /** What is new since the last call: stdout, then the line `[stderr]` and stderr. `lossy` says that some was dropped. */
  readOutput(): { delta: string; lossy: boolean; stdoutSpillPath?: string; stderrSpillPath?: string }
  /** Terminates it, and says whether it was running. */
  kill(): boolean
}
