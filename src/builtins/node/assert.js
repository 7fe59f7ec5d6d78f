// `node:assert`.

import { Error, Object, RegExp, String, TypeError } from 'host:intrinsics'
import { isDeepEqual } from './equality.js'
import { coded, needFunction, needObject, wrongType } from './errors.js'
import { inspect } from './inspect.js'
import { complete } from './missing.js'

class AssertionError extends Error {
  /** @param {unknown} options */
  constructor(options) {
    const { message, actual, expected, operator } = needObject(options, 'the options')
    super(message ?? `${show(actual)} ${operator} ${show(expected)}`)
    Object.defineProperty(this, 'name', { value: 'AssertionError', writable: true, configurable: true })
    Object.assign(this, { generatedMessage: !message, code: 'ERR_ASSERTION', actual, expected, operator })
  }

  toString() { return `${this.name} [ERR_ASSERTION]: ${this.message}` }
}

/** Each comparison, its opposite, the words for it, and the test. */
const COMPARISONS = /** @type {[string, string, string, (actual: any, expected: any) => boolean][]} */ ([
  ['equal', 'notEqual', 'be loosely equal to', (actual, expected) => actual == expected || Object.is(actual, expected)],
  ['strictEqual', 'notStrictEqual', 'be', Object.is],
  ['deepEqual', 'notDeepEqual', 'be loosely and deeply equal to', (actual, expected) => isDeepEqual(actual, expected, false)],
  ['deepStrictEqual', 'notDeepStrictEqual', 'be deeply equal to', (actual, expected) => isDeepEqual(actual, expected, true)],
  ['match', 'doesNotMatch', 'match', (actual, expected) => {
    if (!(expected instanceof RegExp)) throw wrongType('the pattern', 'a RegExp', expected)
    if (typeof actual !== 'string') fail({ actual, expected, operator: 'match' }, undefined, `${show(actual)} is not a string`)
    return expected.test(actual)
  }],
])
/** @type {Record<string, string>} */
const OPERATORS = { equal: '==', notEqual: '!=' }

/** @type {Methods} */
const checks = {
  ok(value, message) {
    if (!value) fail({ actual: value, expected: true, operator: '==' }, message, `${show(value)} should be truthy`)
  },
  fail: message => fail({ operator: 'fail' }, message, 'Failed'),
  ifError(value) {
    if (value === undefined || value === null) return
    fail({ actual: value, expected: null, operator: 'ifError' }, undefined, `there should be no error: ${value.message ?? show(value)}`)
  },
  throws: (action, ...rest) => expectError('throws', outcomeOf(action), ...rest),
  doesNotThrow: (action, ...rest) => expectNone('doesNotThrow', outcomeOf(action), ...rest),
  rejects: async (action, ...rest) => expectError('rejects', await laterOutcomeOf(action), ...rest),
  doesNotReject: async (action, ...rest) => expectNone('doesNotReject', await laterOutcomeOf(action), ...rest),
}

for (const [positive, negative, words, test] of COMPARISONS) {
  for (const name of [positive, negative]) {
    checks[name] = (...args) => {
      if (args.length < 2) throw coded(TypeError, 'ERR_MISSING_ARGS', `${name} needs an actual and an expected value`)
      const [actual, expected, message] = args
      if (test(actual, expected) === (name === positive)) return
      const why = `${show(actual)} should ${name === positive ? '' : 'not '}${words} ${show(expected)}`
      fail({ actual, expected, operator: OPERATORS[name] ?? name }, message, why)
    }
  }
}

/** @type {(facts: object, message: unknown, otherwise: string) => never} */
function fail(facts, message, otherwise) {
  if (message instanceof Error) throw message
  throw Object.assign(new AssertionError({ ...facts, message: message ?? otherwise }), { generatedMessage: !message })
}

/** @type {(value: unknown) => string} */
const show = value => inspect(value, { depth: 8 })

/** @param {unknown} given */
function outcomeOf(given) {
  const action = needFunction(given, 'the action')
  try {
    action()
  } catch (error) {
    return { error }
  }
}

/** @param {any} action */
async function laterOutcomeOf(action) {
  const promise = typeof action === 'function' ? action() : action
  if (typeof promise?.then === 'function') return promise.then(() => undefined, (/** @type {unknown} */ error) => ({ error }))
  if (typeof action === 'function') throw coded(TypeError, 'ERR_INVALID_RETURN_VALUE', 'the action must return a promise')
  throw wrongType('the action', 'a function or a promise', action)
}

/** @type {Unchecked} */
function expectError(operator, outcome, expected, message) {
  if (typeof expected === 'string') return expectError(operator, outcome, undefined, expected)
  if (!outcome) fail({ expected, operator }, message, 'there should have been an error')
  if (expected === undefined || expected === null || fits(outcome.error, expected)) return
  fail({ actual: outcome.error, expected, operator }, message, `the error should fit ${show(expected)}, but is ${show(outcome.error)}`)
}

/** @type {Unchecked} */
function expectNone(operator, outcome, expected, message) {
  if (typeof expected === 'string') return expectNone(operator, outcome, undefined, expected)
  if (!outcome) return
  if (expected && !fits(outcome.error, expected)) throw outcome.error
  fail({ actual: outcome.error, expected, operator }, message, `there should have been no error: ${outcome.error?.message}`)
}

/** @type {(error: any, expected: any) => boolean} */
function fits(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error))
  if (typeof expected === 'function') {
    if (expected.prototype && error instanceof expected) return true
    return expected !== Error && !(expected.prototype instanceof Error) && expected.call({}, error) === true
  }
  const keys = [...Object.keys(needObject(expected, 'the expected error')), ...expected instanceof Error ? ['name', 'message'] : []]
  return Object(error) === error && keys.every(key => expected[key] instanceof RegExp && typeof error[key] === 'string'
    ? expected[key].test(error[key])
    : key in error && isDeepEqual(error[key], expected[key], true))
}

/** @type {(name: string, members: object) => any} */
const moduleOf = (name, members) =>
  complete(name, Object.assign(/** @type {Unchecked} */ ((value, message) => checks.ok(value, message)), checks, members, { AssertionError }))

export const strict = moduleOf('assert/strict', {
  equal: checks.strictEqual, notEqual: checks.notStrictEqual, deepEqual: checks.deepStrictEqual, notDeepEqual: checks.notDeepStrictEqual,
})
strict.strict = strict
export default moduleOf('assert', { strict })
