// `util.parseArgs`.

import { Map, Object, TypeError } from 'host:intrinsics'
import { coded, wrongType } from './errors.js'

/** @typedef {{ kind: string, index: number, name?: string, rawName?: string, value?: string, inlineValue?: boolean }} Token */

/** @type {Unchecked} */
export function parseArgs({ args = [], options = {}, strict = true, allowPositionals = !strict, allowNegative, tokens: givesTokens } = {}) {
  const known = new Map(Object.entries(options))
  for (const [name, { type }] of known) {
    if (type !== 'string' && type !== 'boolean') throw wrongType(`the type of ${name}`, '"string" or "boolean"', type)
  }
  const tokens = tokensOf(args, known)
  const values = Object.create(null)
  const positionals = []
  for (const token of tokens) {
    if (token.kind === 'positional') {
      if (!allowPositionals) throw refusal('UNEXPECTED_POSITIONAL', `${token.value} is not an option, and only options are taken`)
      positionals.push(token.value)
    }
    if (token.name === undefined) continue
    const isNegated = allowNegative && token.value === undefined && token.name.startsWith('no-')
    if (isNegated) token.name = token.name.slice(3)
    const option = known.get(token.name)
    if (strict) check(token, option)
    const value = token.value ?? !isNegated
    if (option?.multiple) (values[token.name] ??= []).push(value)
    else values[token.name] = value
  }
  for (const [name, option] of known) if (option.default !== undefined) values[name] ??= option.default
  return { values, positionals, ...givesTokens && { tokens } }
}

/** @type {(args: string[], known: Map<string, any>) => Token[]} */
function tokensOf(args, known) {
  const longNames = new Map([...known].map(([name, { short }]) => [short, name]))
  const takesValue = (/** @type {string} */ name) => known.get(name)?.type === 'string'
  /** @type {Token[]} */
  const tokens = []
  let areOptionsOver = false
  for (let next = 0; next < args.length;) {
    const index = next++
    const word = args[index]
    /** @type {(name: string, rawName: string, inline?: string) => void} */
    const add = (name, rawName, inline) => {
      const value = inline ?? (takesValue(name) ? args[next++] : undefined)
      tokens.push({ kind: 'option', name, rawName, index, value, inlineValue: value === undefined ? undefined : inline !== undefined })
    }
    if (areOptionsOver || word.length < 2 || word[0] !== '-') {
      tokens.push({ kind: 'positional', index, value: word })
    } else if (word === '--') {
      tokens.push({ kind: 'option-terminator', index })
      areOptionsOver = true
    } else if (word[1] === '-') {
      const equals = word.indexOf('=', 3)
      const rawName = equals < 0 ? word : word.slice(0, equals)
      add(rawName.slice(2), rawName, equals < 0 ? undefined : word.slice(equals + 1))
    } else {
      for (let at = 1; at < word.length; at++) {
        const name = longNames.get(word[at]) ?? word[at]
        add(name, `-${word[at]}`, takesValue(name) && at + 1 < word.length ? word.slice(at + 1) : undefined)
        if (takesValue(name)) break
      }
    }
  }
  return tokens
}

/** @type {(token: Token, option?: { type: string }) => void} */
function check({ rawName, value, inlineValue }, option) {
  if (!option) throw refusal('UNKNOWN_OPTION', `there is no option ${rawName}`)
  if (option.type === 'boolean' && value !== undefined) throw refusal('INVALID_OPTION_VALUE', `${rawName} takes no value`)
  if (option.type === 'string' && (value === undefined || (!inlineValue && /^-./.test(value)))) {
    throw refusal('INVALID_OPTION_VALUE', `${rawName} needs a value; join one that begins with a dash to it`)
  }
}

/** @type {(code: string, message: string) => Error} */
const refusal = (code, message) => coded(TypeError, `ERR_PARSE_ARGS_${code}`, message)
