// The types of what intrinsics.rs saves. A method is called through `ReflectApply`.

declare module 'host:intrinsics' {
  type Globals = typeof globalThis
  export import Object = globalThis.Object
  export import Function = globalThis.Function
  export import Array = globalThis.Array
  export import Boolean = globalThis.Boolean
  export import Number = globalThis.Number
  export import String = globalThis.String
  export import Symbol = globalThis.Symbol
  export import BigInt = globalThis.BigInt
  export import Date = globalThis.Date
  export import RegExp = globalThis.RegExp
  export import Map = globalThis.Map
  export import Set = globalThis.Set
  export import WeakMap = globalThis.WeakMap
  export import WeakSet = globalThis.WeakSet
  export import Promise = globalThis.Promise
  export import Proxy = globalThis.Proxy
  export import Reflect = globalThis.Reflect
  export import JSON = globalThis.JSON
  export import Error = globalThis.Error
  export import EvalError = globalThis.EvalError
  export import RangeError = globalThis.RangeError
  export import ReferenceError = globalThis.ReferenceError
  export import SyntaxError = globalThis.SyntaxError
  export import TypeError = globalThis.TypeError
  export import URIError = globalThis.URIError
  export import AggregateError = globalThis.AggregateError
  export import ArrayBuffer = globalThis.ArrayBuffer
  export import DataView = globalThis.DataView
  export import Uint8Array = globalThis.Uint8Array
  export import FinalizationRegistry = globalThis.FinalizationRegistry
  export import WeakRef = globalThis.WeakRef
  export import queueMicrotask = globalThis.queueMicrotask
  export import performance = globalThis.performance
  export const ObjectPrototype: object
  export const ObjectKeys: Globals['Object']['keys']
  export const ObjectFreeze: Globals['Object']['freeze']
  export const FunctionPrototype: Function
  export const ArrayIsArray: Globals['Array']['isArray']
  export const SymbolFor: Globals['Symbol']['for']
  export const SymbolKeyFor: Globals['Symbol']['keyFor']
  export const SymbolIterator: Globals['Symbol']['iterator']
  export const SymbolAsyncIterator: Globals['Symbol']['asyncIterator']
  export const SymbolToStringTag: Globals['Symbol']['toStringTag']
  export const ReflectApply: (target: Function, self: any, args: ArrayLike<any>) => any
  export const ReflectConstruct: Globals['Reflect']['construct']
  export const ReflectDefineProperty: Globals['Reflect']['defineProperty']
  export const ReflectDeleteProperty: Globals['Reflect']['deleteProperty']
  export const ReflectGet: Globals['Reflect']['get']
  export const ReflectGetOwnPropertyDescriptor: Globals['Reflect']['getOwnPropertyDescriptor']
  export const ReflectGetPrototypeOf: Globals['Reflect']['getPrototypeOf']
  export const ReflectHas: Globals['Reflect']['has']
  export const ReflectIsExtensible: Globals['Reflect']['isExtensible']
  export const ReflectOwnKeys: Globals['Reflect']['ownKeys']
  export const ReflectPreventExtensions: Globals['Reflect']['preventExtensions']
  export const ReflectSet: Globals['Reflect']['set']
  export const ReflectSetPrototypeOf: Globals['Reflect']['setPrototypeOf']
  export const JSONParse: Globals['JSON']['parse']
  export const JSONStringify: Globals['JSON']['stringify']
  export const ArrayPrototypeShift: Function, ArrayPrototypeSort: Function, ArrayPrototypeSplice: Function
  export const DateNow: () => number
  export const DatePrototypeGetTime: Function
  export const MapPrototypeDelete: Function, MapPrototypeForEach: Function, MapPrototypeGet: Function
  export const MapPrototypeHas: Function, MapPrototypeSet: Function
  export const SetPrototypeAdd: Function, SetPrototypeForEach: Function
  export const WeakMapPrototypeGet: Function, WeakMapPrototypeSet: Function
  export const PromisePrototypeThen: Function
}
