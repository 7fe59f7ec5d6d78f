/** The files of the workspace. First `resolve` a path, then pass on the target. A failure has a `code` such as FS_NOT_FOUND or FS_SANDBOX_DENIED. There is no delete or rename. */
interface FsService {
  /** Writes are allowed inside the workspace. */
  sandboxMode: 'workspace-write'
  /** The target for a path, which need not exist. @param path A relative one starts from `cwd`, by default the workspace. */
  resolve(path: string, options?: { cwd?: string; signal?: AbortSignal }): Promise<FsTarget>
  /** The real path, for a child process. */
  processPath(target: FsTarget): string
  /** The real path as a `file://` URL. */
  fileUrl(target: FsTarget): string
  /** Whether `child` is `parent` or lies below it. */
  contains(parent: FsTarget, child: FsTarget): boolean
  /** What is there, or undefined if nothing is. */
  stat(target: FsTarget, signal?: AbortSignal): Promise<FsStat | undefined>
  /** Like `stat`, but takes a path and does not follow its last link. */
  lstat(path: string, options?: { cwd?: string }, signal?: AbortSignal): Promise<FsStat | undefined>
  /** A UTF-8 file, without a byte order mark and with its own line ends. */
  readText(target: FsTarget, signal?: AbortSignal): Promise<string>
  /** The same in pieces, for a file too large to hold. It fails with FS_STALE_VERSION if the file is replaced meanwhile. */
  streamText(target: FsTarget, signal?: AbortSignal): Promise<AsyncIterable<string>>
  /** A whole file. One of more than `maxBytes` is FS_TOO_LARGE. */
  readBytes(target: FsTarget, signal: AbortSignal | undefined, maxBytes: number): Promise<Bytes>
  /** A folder's entries, by name. */
  listDir(target: FsTarget, signal?: AbortSignal): Promise<({ name: string; type: FsStat['type']; target: FsTarget } & Partial<FsStat>)[]>
  /** Replaces a file in one step, making its folders if need be. @param guard If it does not hold, the code is FS_NOT_OBSERVED or FS_STALE_VERSION. */
  writeText(target: FsTarget, content: string, guard?: { kind: 'createIfAbsent' } | { kind: 'replaceIfVersion'; version: string }, signal?: AbortSignal, policy?: SandboxPolicy): Promise<{ operation: 'create' | 'update'; version: string; before: string | null; after: string }>
  /** Replaces literal text, which must occur exactly once unless `replaceAll` is set. */
  editText(target: FsTarget, edit: { oldString: string; newString: string; replaceAll?: boolean }, guard?: { version: string }, signal?: AbortSignal, policy?: SandboxPolicy): Promise<{ version: string; before: string; after: string }>
}
/** `targetKey` is the same for every name of one file. */
type FsTarget = { targetKey: string; displayPath: string }
/** `version` changes whenever the file does. */
type FsStat = { version: string; type: 'file' | 'directory' | 'symlink' | 'other'; size: number }
