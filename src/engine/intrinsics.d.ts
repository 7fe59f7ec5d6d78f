// The types of what intrinsics.rs saves. A method is called through `ReflectApply`.

declare module 'host:intrinsics' {
  type Globals = typeof globalThis
  export {
    Object, Function, Array, Boolean, Number, String, Symbol, BigInt, Date, RegExp, Map, Set, WeakMap, WeakSet,
    Promise, Proxy, Reflect, JSON, Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError,
    AggregateError, ArrayBuffer, DataView, Uint8Array, FinalizationRegistry, WeakRef, queueMicrotask,
  }
  export const ObjectPrototype: object
  export const ObjectKeys: Globals['Object']['keys']
  export const ObjectFreeze: Globals['Object']['freeze']
  export const FunctionPrototype: Function
  export const ArrayIsArray: Globals['Array']['isArray']
  export const SymbolFor: Globals['Symbol']['for']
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
  export const DatePrototypeGetTime: Function
  export const MapPrototypeDelete: Function, MapPrototypeForEach: Function, MapPrototypeGet: Function
  export const MapPrototypeHas: Function, MapPrototypeSet: Function
  export const SetPrototypeAdd: Function, SetPrototypeForEach: Function
  export const WeakMapPrototypeGet: Function, WeakMapPrototypeSet: Function
  export const PromisePrototypeThen: Function
}
