// For each library, what prepares its job from its exports. The job says whether it came out right.
const list = (length, make) => Array.from({ length }, (_, index) => make(index))

const JOBS = {
  marked({ marked }) {
    const page = '# Title\n\nSome *text* with a [link](https://example.com) and `code`. 好的，继续。\n\n- one\n- two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n'.repeat(60)
    return () => marked.parse(page).endsWith('</table>\n')
  },
  'js-yaml'({ dump, load }) {
    const rows = list(300, id => ({ id, name: `item ${id}`, tags: ['a', 'b'], nested: { x: id / 3, ok: id % 2 === 0 } }))
    return () => load(dump(rows)).length === 300
  },
  papaparse({ default: Papa }) {
    const table = `id,name,amount\n${list(3000, id => `${id},"name, ${id}",${id * 1.5}`).join('\n')}`
    return () => Papa.parse(table, { header: true, dynamicTyping: true }).data.length === 3000
  },
  minisearch({ default: MiniSearch }) {
    const words = 'alpha beta gamma delta epsilon zeta theta kappa lambda sigma omega plugin host phone note'.split(' ')
    const notes = list(500, id => ({ id, text: list(12, n => words[(id * 7 + n * n) % 15] + (id + n) % 20).join(' ') }))
    return () => {
      const index = new MiniSearch({ fields: ['text'] })
      index.addAll(notes)
      return index.search('plugin3 omega', { prefix: true, fuzzy: 0.2 }).length > 0
    }
  },
  diff({ diffLines }) {
    const [before, after] = [n => n, n => n % 11 ? n : -n].map(number => list(1500, n => `line ${number(n)}`).join('\n'))
    return () => diffLines(before, after).length > 100
  },
  zod(z) {
    const people = z.array(z.object({ id: z.number(), mail: z.email(), tags: z.array(z.string()) }))
    const given = list(1500, id => ({ id, mail: `u${id}@example.com`, tags: ['a', 'b'] }))
    return () => people.parse(given).length === 1500
  },
}

let job
harness.handle('work', async name => (job ??= JOBS[name](await import(name)))())
export default () => {}
