// Stops the app's shell at commands that are rarely meant. Patterns catch accidents, not a determined attacker.

/** @type {[RegExp, AppVerdict][]} */
const RULES = [
  [/\brm\s+(-\S+\s+)*(\/\*?|~\/?)(\s|;|$)/, { kind: 'deny', reason: 'That would delete the root or the home folder.' }],
  [/\b(curl|wget)\b[^|;&]*\|\s*(ba)?sh\b/, { kind: 'deny', reason: 'Download the script and read it first.' }],
  [/\bgit\s+(push\b.*\s(-f|--force)\b|reset\s+--hard\b)/, { kind: 'ask' }],
]

export default function () {
  harness.handle('sandbox/pre-execute', ({ call }) => {
    if (call.name !== 'shell_execute') return
    const command = Object.values(call.arguments).join('\n')
    return RULES.find(([pattern]) => pattern.test(command))?.[1]
  })
}
