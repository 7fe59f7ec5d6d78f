// How `util.inspect` lays out the parts of an object, and quotes and colours text.

import { Array, Object } from 'host:intrinsics'

/** The codes that turn each style on and off. */
export const COLORS = /** @type {Record<string, number[]>} */ ({
  reset: [0, 0], bold: [1, 22], dim: [2, 22], italic: [3, 23], underline: [4, 24], blink: [5, 25], inverse: [7, 27],
  hidden: [8, 28], strikethrough: [9, 29], gray: [90, 39], grey: [90, 39], bgGray: [100, 49],
})
'Black Red Green Yellow Blue Magenta Cyan White'.split(' ').forEach((name, index) => Object.assign(COLORS, {
  [name.toLowerCase()]: [30 + index, 39],
  [`${name.toLowerCase()}Bright`]: [90 + index, 39],
  [`bg${name}`]: [40 + index, 49],
  [`bg${name}Bright`]: [100 + index, 49],
}))

/** @type {Record<string, string>} */
const ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r', '\\': '\\\\' }
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6]/g
// eslint-disable-next-line no-control-regex
const TERMINAL_CODE = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[()#][0-9A-Z]|\x1b[=>78cM]/g
/** A list of up to this many parts is never put into columns. */
const FEW = 6

/** @type {(text: string) => string} */
export const withoutTerminalCodes = text => text.replace(TERMINAL_CODE, '')

/** @type {(text: string, style: string) => string} */
export const paint = (text, style) => `\x1b[${COLORS[style][0]}m${text}\x1b[${COLORS[style][1]}m`

/** @param {string} text */
export function quote(text) {
  const mark = ["'", '"', '`'].find(mark => !text.includes(mark) && !(mark === '`' && text.includes('${'))) ?? "'"
  const escaped = text.replace(/[\p{Cc}\p{Cs}\\]/gu, character => {
    const digits = character.charCodeAt(0).toString(16)
    return ESCAPES[character] ?? (digits.length > 2 ? `\\u${digits}` : `\\x${digits.toUpperCase().padStart(2, '0')}`)
  })
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark
}

/**
 * @typedef {object} Shape
 * @property {string} open All up to the opening bracket.
 * @property {string} close
 * @property {string[]} parts
 * @property {number} [items] How many of the parts are the items of a list, which may be put into columns.
 * @property {boolean} [isNumeric]
 * @property {number} height How many levels of objects lie below the last part that is one.
 */

/** @type {(shape: Shape, indent: number, options: Record<string, any>) => string} */
export function layOut(shape, indent, options) {
  const { open, close, parts } = shape
  const { compact, breakLength } = options
  const lines = compact >= 1 && compact !== true && shape.items !== undefined && parts.length > FEW ? inColumns(shape, indent, options) : parts
  if (lines === parts && (compact === true || shape.height < compact)) {
    const length = parts.reduce((sum, part) => sum + withoutTerminalCodes(part).length + 2, indent + open.length + 10)
    const line = `${open} ${parts.join(', ')} ${close}`
    if (length <= breakLength && !line.includes('\n')) return line
  }
  const margin = `\n${' '.repeat(indent)}`
  return `${open}${margin}  ${lines.join(`,${margin}  `)}${margin}${close}`
}

/**
 * Short items go several to a line, in a block that looks about square.
 * @type {(shape: Shape, indent: number, options: Record<string, any>) => string[]}
 */
function inColumns({ parts, isNumeric }, indent, { compact, breakLength, maxArrayLength }) {
  const cells = parts.length > maxArrayLength ? parts.slice(0, -1) : parts
  const widths = cells.map(widthOf)
  const total = widths.reduce((sum, width) => sum + width + 2, 0)
  const longest = widths.reduce((most, width) => Math.max(most, width), 0)
  const pitch = longest + 2
  const areAlike = total / pitch > 5 || longest <= 6
  if (pitch * 3 + indent >= breakLength || !areAlike) return parts
  const usualWidth = Math.max(pitch - 3 - Math.sqrt(pitch - total / parts.length), 1)
  const square = Math.round(Math.sqrt(2.5 * usualWidth * cells.length) / usualWidth)
  const count = Math.min(square, Math.floor((breakLength - indent) / pitch), compact * 4, 15)
  if (count <= 1) return parts
  const columns = new Array(count).fill(0)
  widths.forEach((width, index) => { columns[index % count] = Math.max(columns[index % count], width) })
  const lines = []
  for (let start = 0; start < cells.length; start += count) {
    const row = cells.slice(start, start + count).map((cell, column, { length }) => {
      const gap = ' '.repeat(columns[column] - widths[start + column])
      const isLast = column === length - 1
      if (isNumeric) return isLast ? gap + cell : `${gap}${cell}, `
      return isLast ? cell : `${cell}, ${gap}`
    })
    lines.push(row.join(''))
  }
  return [...lines, ...parts.slice(cells.length)]
}

/** @type {(text: string) => number} */
const widthOf = text => withoutTerminalCodes(text).length + (text.match(WIDE)?.length ?? 0)
