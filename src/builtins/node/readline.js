// `node:readline`, for reading a stream line by line. A plugin has no terminal to ask questions on.

import { Promise, Symbol } from 'host:intrinsics'
import { wrongType } from './errors.js'
import { EventEmitter, listen } from './events.js'
import { complete, refusing } from './missing.js'
import { StringDecoder } from './string-decoder.js'

const LINE_END = /\r\n|[\r\n\u2028\u2029]/

class Interface extends EventEmitter {
  #decoder = new StringDecoder('utf8')
  #unfinished = ''
  #endedInReturn = false
  #stops

  /** @param {any} options The input, or an object with that. */
  constructor(options) {
    super()
    const input = options?.input ?? options
    if (typeof input?.on !== 'function') throw wrongType('the input', 'a readable stream', input)
    this.input = input
    this.closed = false
    this.#stops = [
      listen(input, 'data', (/** @type {unknown} */ chunk) => this.#take(this.#decoder.write(chunk))),
      listen(input, 'end', () => this.#end()),
      listen(input, 'error', (/** @type {unknown} */ error) => this.emit('error', error)),
    ]
    options.signal?.addEventListener('abort', () => this.close(), { once: true })
    input.resume()
  }

  pause() {
    this.input.pause()
    return this
  }

  resume() {
    this.input.resume()
    return this
  }

  close() {
    if (this.closed) return
    this.closed = true
    this.#stops.forEach(stop => stop())
    this.pause().emit('close')
  }

  /** The input waits while lines do, so a file of any size fits in the plugin's memory. */
  [Symbol.asyncIterator]() {
    /** @type {string[]} */
    let lines = []
    /** @type {{ error: unknown } | undefined} */
    let failure
    let wake = () => {}
    this.on('line', (/** @type {string} */ line) => {
      if (lines.push(line) === 1) this.pause()
      wake()
    })
    this.on('error', (/** @type {unknown} */ error) => {
      failure = { error }
      this.close()
    })
    this.on('close', () => wake())
    const reader = this
    return (async function* () {
      while (lines.length > 0 || !reader.closed) {
        if (lines.length === 0) await new Promise(resolve => {
          wake = () => resolve(undefined)
          reader.resume()
        })
        const batch = lines
        lines = []
        for (let index = 0; index < batch.length; index++) yield batch[index]
      }
      if (failure) throw failure.error
    })()
  }

  /** @param {string} text */
  #take(text) {
    if (text === '') return
    const lines = (this.#endedInReturn && text[0] === '\n' ? text.slice(1) : text).split(LINE_END)
    this.#endedInReturn = text.endsWith('\r')
    lines[0] = this.#unfinished + lines[0]
    this.#unfinished = lines.pop() ?? ''
    for (let index = 0; index < lines.length; index++) this.emit('line', lines[index])
  }

  #end() {
    if (this.#unfinished !== '') this.emit('line', this.#unfinished)
    this.close()
  }
}

Interface.prototype.question = refusing('question', 'readline.Interface.question')

export default complete('readline', { Interface, createInterface: (/** @type {unknown} */ options) => new Interface(options) })
