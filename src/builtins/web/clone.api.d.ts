/** A deep copy, as on the web. */
declare function structuredClone<Value>(value: Value, options?: { transfer?: ArrayBuffer[] }): Value
