/** Where the workspace is, and whether a session may write to it. */
interface SandboxPolicyService {
  /** The workspace's real, absolute path. */
  workspaceRoot: string
  /** The mode of a session that has chosen none. */
  defaultMode: 'workspace-write'
  /** A policy to pass to a write. Its mode is `mode`, or else the session's, or else the default. */
  resolve(request?: { session?: Session; mode?: SandboxMode }): SandboxPolicy
  /** The mode of the session's last `sandbox/mode` event. */
  overrideOf(session: Session): SandboxMode | undefined
}
/** `read-only` forbids the writes of `fs`. No mode widens its reach, and none confines a child process. */
type SandboxMode = 'read-only' | 'workspace-write' | 'danger-full-access'
/** Plain data, of which only `mode` is enforced. */
type SandboxPolicy = { mode: SandboxMode; workspaceRoot?: string; sessionId?: string }
/** Bytes that `toString` decodes. */
type Bytes = Uint8Array & { toString(encoding?: 'utf8' | 'base64' | 'hex'): string }
