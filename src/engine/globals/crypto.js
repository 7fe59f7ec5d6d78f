// The `crypto` global.

export default (/** @type {{ uuid(): string, bytes(count: number): Uint8Array }} */ random) => ({
  randomUUID: () => random.uuid(),

  /** @param {ArrayBufferView} array */
  getRandomValues(array) {
    if (!ArrayBuffer.isView(array) || !/int/i.test(Object.prototype.toString.call(array))) {
      throw new DOMException('getRandomValues takes an array of integers, such as a Uint8Array', 'TypeMismatchError')
    }
    if (array.byteLength > 65536) throw new DOMException('getRandomValues fills at most 65,536 bytes', 'QuotaExceededError')
    new Uint8Array(array.buffer, array.byteOffset, array.byteLength).set(random.bytes(array.byteLength))
    return array
  },
})
