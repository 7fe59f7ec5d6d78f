// `Stats` and `Dirent`.

import { BigInt, Date, Number, Object } from 'host:intrinsics'
import { constants } from './calls.js'

const COUNTS = ['dev', 'mode', 'nlink', 'uid', 'gid', 'rdev', 'blksize', 'ino', 'size', 'blocks']
const TIMES = ['atime', 'mtime', 'ctime', 'birthtime']

class Entry {
  #type

  /** @param {number} mode */
  constructor(mode) { this.#type = mode & constants.S_IFMT }

  isFile() { return this.#type === constants.S_IFREG }
  isDirectory() { return this.#type === constants.S_IFDIR }
  isSymbolicLink() { return this.#type === constants.S_IFLNK }
  isFIFO() { return this.#type === constants.S_IFIFO }
  isSocket() { return this.#type === constants.S_IFSOCK }
  isCharacterDevice() { return this.#type === constants.S_IFCHR }
  isBlockDevice() { return this.#type === constants.S_IFBLK }
}

export class Dirent extends Entry {
  /**
   * @param {string} name
   * @param {number} mode
   * @param {string} parentPath
   */
  constructor(name, mode, parentPath) {
    super(mode)
    this.name = name
    this.parentPath = parentPath
  }
}

export class Stats extends Entry {
  /**
   * @param {number[]} numbers The counts, and then each time as seconds and nanoseconds.
   * @param {boolean} [asBigInts]
   */
  constructor(numbers, asBigInts) {
    super(numbers[1])
    const fields = /** @type {Record<string, unknown>} */ (/** @type {unknown} */ (this))
    COUNTS.forEach((name, index) => { fields[name] = asBigInts ? BigInt(numbers[index]) : numbers[index] })
    TIMES.forEach((name, index) => {
      const [seconds, nanoseconds] = numbers.slice(COUNTS.length + 2 * index)
      const milliseconds = seconds * 1e3 + nanoseconds / 1e6
      fields[`${name}Ms`] = asBigInts ? BigInt(Math.floor(milliseconds)) : milliseconds
      if (asBigInts) fields[`${name}Ns`] = BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds)
    })
  }
}

for (const name of TIMES) {
  Object.defineProperty(Stats.prototype, name, {
    get() { return this[name] = new Date(Math.round(Number(this[`${name}Ms`]))) },
    set(value) { Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true }) },
  })
}
