// The iterable of `fs.streamText`.

/** @param {(offset: number) => Promise<[string, number | null]>} read A piece, and the offset of the next. */
async function* pieces(read) {
  for (let /** @type {number | null} */ offset = 0, piece; offset !== null;) {
    [piece, offset] = await read(offset)
    yield piece
  }
}

export default () => pieces
