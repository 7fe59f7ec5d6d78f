/** Files in the workspace, at once or with a callback. Anything outside it is `EACCES`. Needs `--allow fs`. */
declare module 'node:fs' {
  import type { Encoding } from 'node:buffer'
  import type { Readable, Writable } from 'node:stream'
  export * as promises from 'node:fs/promises'
  export type Path = string | URL | Uint8Array
  export type WriteOptions = Encoding | { encoding?: Encoding; flag?: string; mode?: number }
  type Kind = Record<'isFile' | 'isDirectory' | 'isSymbolicLink', () => boolean>
  export type Stats = Kind & Record<'size' | 'mode' | 'atimeMs' | 'mtimeMs' | 'ctimeMs' | 'birthtimeMs', number> & Record<'atime' | 'mtime' | 'ctime' | 'birthtime', Date>
  export type Dirent = Kind & { name: string; parentPath: string }
  type Later = (...argumentsAndCallback: [...unknown[], (error: (Error & { code?: string }) | null, result: any) => void]) => void
  export function existsSync(path: Path): boolean
  export function readFileSync(path: Path, options: Encoding | { encoding: Encoding }): string
  export function readFileSync(path: Path): Buffer
  export function writeFileSync(path: Path, data: string | ArrayBufferView, options?: WriteOptions): void
  export function appendFileSync(path: Path, data: string | ArrayBufferView, options?: WriteOptions): void
  export function readdirSync(path: Path, options: { withFileTypes: true; recursive?: boolean }): Dirent[]
  export function readdirSync(path: Path, options?: { recursive?: boolean }): string[]
  export function statSync(path: Path): Stats
  export function lstatSync(path: Path): Stats
  export function accessSync(path: Path, mode?: number): void
  export function mkdirSync(path: Path, options?: { recursive?: boolean; mode?: number }): string | undefined
  export function mkdtempSync(prefix: string): string
  export function rmSync(path: Path, options?: { recursive?: boolean; force?: boolean }): void
  export function rmdirSync(path: Path): void
  export function unlinkSync(path: Path): void
  export function renameSync(from: Path, to: Path): void
  export function copyFileSync(from: Path, to: Path, mode?: number): void
  export function cpSync(from: Path, to: Path, options?: { recursive?: boolean; force?: boolean }): void
  export function realpathSync(path: Path): string
  export function readlinkSync(path: Path): string
  export function chmodSync(path: Path, mode: number): void
  export function truncateSync(path: Path, length?: number): void
  export function utimesSync(path: Path, accessed: Date | number, modified: Date | number): void
  export function openSync(path: Path, flags?: string | number, mode?: number): number
  export function readSync(descriptor: number, target: ArrayBufferView, offset?: number, length?: number, position?: number | null): number
  export function writeSync(descriptor: number, data: string | ArrayBufferView): number
  export function closeSync(descriptor: number): void
  export const readFile: Later
  export const writeFile: Later
  export const appendFile: Later
  export const readdir: Later
  export const stat: Later
  export const lstat: Later
  export const access: Later
  export const mkdir: Later
  export const mkdtemp: Later
  export const rm: Later
  export const rmdir: Later
  export const unlink: Later
  export const rename: Later
  export const copyFile: Later
  export const cp: Later
  export const realpath: Later
  export const readlink: Later
  export const chmod: Later
  export const truncate: Later
  export const utimes: Later
  export const open: Later
  export const close: Later
  export function createReadStream(path: Path, options?: Encoding | { encoding?: Encoding; start?: number; end?: number }): Readable
  export function createWriteStream(path: Path, options?: { flags?: string }): Writable
  export const constants: Record<string, number>
}
