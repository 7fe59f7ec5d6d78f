// `util.types`.

import { Object, Symbol } from 'host:intrinsics'
import { complete } from './missing.js'
import { kindOf } from './values.rs'

const NUMBERS = 'Uint8 Uint8Clamped Uint16 Uint32 Int8 Int16 Int32 Float16 Float32 Float64 BigInt64 BigUint64'.split(' ')
const SAME_NAMES = 'ArrayBuffer SharedArrayBuffer DataView Date Map Set WeakMap WeakSet Promise RegExp'.split(' ')
export const TYPED_ARRAYS = NUMBERS.map(number => `${number}Array`)
export const BOXES = ['BigInt', 'Boolean', 'Number', 'String', 'Symbol']

/** The engine's kinds of object that each test is true for. */
const KINDS = {
  ...Object.fromEntries([...SAME_NAMES, ...TYPED_ARRAYS].map(kind => [kind, [kind]])),
  ...Object.fromEntries(BOXES.map(kind => [`${kind}Object`, [kind]])),
  AnyArrayBuffer: ['ArrayBuffer', 'SharedArrayBuffer'],
  ArgumentsObject: ['Arguments'],
  ArrayBufferView: ['DataView', ...TYPED_ARRAYS],
  AsyncFunction: ['AsyncFunction', 'AsyncGeneratorFunction'],
  BoxedPrimitive: BOXES,
  External: [],
  GeneratorFunction: ['GeneratorFunction', 'AsyncGeneratorFunction'],
  GeneratorObject: ['Generator', 'AsyncGenerator'],
  KeyObject: [],
  MapIterator: ['Map Iterator'],
  NativeError: ['Error', 'DOMException'],
  SetIterator: ['Set Iterator'],
  TypedArray: TYPED_ARRAYS,
}

/** @type {Methods} */
const tests = {
  isCryptoKey: value => value?.[Symbol.toStringTag] === 'CryptoKey',
  isModuleNamespaceObject: value => value?.[Symbol.toStringTag] === 'Module' && !Object.isExtensible(value),
}
for (const [name, kinds] of Object.entries(KINDS)) tests[`is${name}`] = value => /** @type {string[]} */ (kinds).includes(kindOf(value))

export default complete('util/types', tests)
