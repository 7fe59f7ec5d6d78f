// Gives the searches in which the host's quicker ways disagree with the engine's plain ones, among seeded random ones.
let seed = 7
const below = bound => (seed = seed * 48271 % 2147483647) % bound
const pick = choices => choices[below(choices.length)]
const some = (count, make) => Array.from({ length: count }, make).join('')

const ATOMS = String.raw`a b k K s ſ é É 好 😀 \ud83d \ude00 \n \x20 1 . \d \w \W \s \S [a-c] [^a] [k-s] [é-好] [^] \u212a \1 \p{L}`.split(' ')
const ASSERTIONS = String.raw`^ $ \b \B`.split(' ')
const GROUPS = ['(', '(?:', '(?=', '(?!', '(?<=', '(?<!', '(?i:', '(?<name>']
const REPEATS = ['', '', '', '', '?', '*', '+', '??', '+?', '{2}', '{0,2}', '{3,}']
const ALPHABETS = [[...'abkKs 1\n'], [...'abks éÉ\n'], [...'abkK\u212aſ é好😀\n', '\ud83d', '\ude00', '\u6100']]

const term = depth => below(7) === 0 ? pick(ASSERTIONS)
  : depth > 0 && below(4) === 0 ? `${pick(GROUPS)}${choice(depth - 1)})${pick(['', '', '?', '{2}'])}` : pick(ATOMS) + pick(REPEATS)
const sequence = depth => some(below(4), () => term(depth))
const choice = depth => below(4) === 0 ? `${sequence(depth)}|${sequence(depth)}` : sequence(depth)

/** The host leaves a subclass, a sticky pattern and a replacing function to the engine. */
class Plain extends RegExp {}

function firstByTrying({ source, flags }, text) {
  const sticky = new RegExp(source, `${flags.replace('y', '')}y`)
  for (let at = 0; at <= text.length; at += /[uv]/.test(flags) && text.codePointAt(at) > 0xffff ? 2 : 1) {
    sticky.lastIndex = at
    const found = sticky.exec(text)
    if (found) return found
  }
  return null
}

const told = found => found && [found.index, ...found, found.groups]
const differences = []
let matches = 0
for (let round = 0; round < 3000; round++) {
  const [source, flags] = [choice(2), pick(['', 'i']) + pick(['', '', 'm']) + pick(['', 's']) + pick(['', 'u', 'v'])]
  let pattern
  try { pattern = new RegExp(source, flags) } catch { continue }
  const alphabet = pick(ALPHABETS)
  const text = some(below(24), () => pick(alphabet))
  const compare = (what, ours, plain) => { if (JSON.stringify(ours) !== JSON.stringify(plain)) differences.push(`${what} of ${pattern} in ${escape(text)}`) }

  matches += pattern.test(text)
  compare('exec', told(pattern.exec(text)), told(firstByTrying(pattern, text)))
  compare('split', text.split(pattern), text.split(new Plain(pattern)))
  if (round % 10 > 0 || text === '') continue
  const long = `${text}\n`.repeat(2048 / text.length + 1)
  const [all, word] = [new RegExp(source, `${flags}g`), some(below(3), () => pick(alphabet))]
  const start = long.slice(0, 600)
  compare('replace', start.replace(all, word), start.replace(all, () => word))
  compare('includes', long.includes(word), long.indexOf(word) >= 0)
}
return { differences: differences.slice(0, 10), matches }
