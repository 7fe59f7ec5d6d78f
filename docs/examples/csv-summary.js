// Summarises a CSV file of the workspace without putting its rows in the conversation. Needs --allow fs.

/** @param {string} text */
function parse(text) {
  /** @type {string[][]} */
  const rows = [[]]
  for (const [, quoted, bare, end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\r\n]*))(,|\r\n?|\n|$)/g)) {
    rows[rows.length - 1].push(quoted?.replaceAll('""', '"') ?? bare.trim())
    if (end === '') break
    if (end !== ',') rows.push([])
  }
  return rows.filter(row => row.some(Boolean))
}

/** @param {string} name @param {string[]} cells */
function describe(name, cells) {
  const filled = cells.filter(Boolean)
  const numbers = filled.map(Number).sort((left, right) => left - right)
  const counts = { name, filled: filled.length, distinct: new Set(filled).size }
  if (numbers.length === 0 || !numbers.every(Number.isFinite)) return counts
  const mean = numbers.reduce((sum, number) => sum + number) / numbers.length
  return { ...counts, min: numbers[0], max: numbers.at(-1), mean }
}

/** @type {CordisPlugin} */
export default {
  inject: ['fs'],
  apply(ctx) {
    ctx.tools.register({
      name: 'csv_summary',
      description: 'Count the rows of a CSV file, and describe each column.',
      parameters: { path: { type: 'string', required: true, description: 'A path in the workspace.' } },
      async execute({ path }, { signal }) {
        const [header = [], ...rows] = parse(await ctx.fs.readText(await ctx.fs.resolve(path), signal))
        return { rows: rows.length, columns: header.map((name, index) => describe(name, rows.map(row => row[index]))) }
      },
    })
  },
}
