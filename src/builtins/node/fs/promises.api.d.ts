/** The same files, to be awaited. Needs `--allow fs`. */
declare module 'node:fs/promises' {
  import type { Encoding } from 'node:buffer'
  import type { Dirent, Path, Stats, WriteOptions } from 'node:fs'
  export interface FileHandle {
    read(target: Uint8Array, offset?: number, length?: number, position?: number | null): Promise<{ bytesRead: number }>
    write(data: string | Uint8Array): Promise<{ bytesWritten: number }>
    readFile(encoding: Encoding): Promise<string>
    writeFile(data: string | Uint8Array): Promise<void>
    stat(): Promise<Stats>
    sync(): Promise<void>
    close(): Promise<void>
  }
  export function open(path: Path, flags?: string | number, mode?: number): Promise<FileHandle>
  export function readFile(path: Path, options: Encoding | { encoding: Encoding }): Promise<string>
  export function readFile(path: Path): Promise<Buffer>
  export function writeFile(path: Path, data: string | ArrayBufferView, options?: WriteOptions): Promise<void>
  export function appendFile(path: Path, data: string | ArrayBufferView, options?: WriteOptions): Promise<void>
  export function readdir(path: Path, options: { withFileTypes: true; recursive?: boolean }): Promise<Dirent[]>
  export function readdir(path: Path, options?: { recursive?: boolean }): Promise<string[]>
  export function stat(path: Path): Promise<Stats>
  export function lstat(path: Path): Promise<Stats>
  export function access(path: Path, mode?: number): Promise<void>
  export function mkdir(path: Path, options?: { recursive?: boolean; mode?: number }): Promise<string | undefined>
  export function mkdtemp(prefix: string): Promise<string>
  export function rm(path: Path, options?: { recursive?: boolean; force?: boolean }): Promise<void>
  export function rmdir(path: Path): Promise<void>
  export function unlink(path: Path): Promise<void>
  export function rename(from: Path, to: Path): Promise<void>
  export function copyFile(from: Path, to: Path, mode?: number): Promise<void>
  export function cp(from: Path, to: Path, options?: { recursive?: boolean; force?: boolean }): Promise<void>
  export function realpath(path: Path): Promise<string>
  export function readlink(path: Path): Promise<string>
  export function chmod(path: Path, mode: number): Promise<void>
  export function truncate(path: Path, length?: number): Promise<void>
  export function utimes(path: Path, accessed: Date | number, modified: Date | number): Promise<void>
  export const constants: Record<string, number>
}
