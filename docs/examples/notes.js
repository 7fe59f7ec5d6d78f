// Notes that survive a restart, as a tool and a /notes command. Hosts that share a workspace share them.

/** @type {CordisPlugin} */
export default {
  inject: ['store', 'commands'],
  apply(ctx) {
    const store = ctx.store.open('notes')
    const entries = () => store.list({ prefix: 'note/', limit: Infinity })
    const notes = async () => (await entries()).map(entry => entry.value)

    /** @param {string} note */
    async function keep(note) {
      // `update` is one step, so no two notes get the same number. The zeros make keys sort as numbers do.
      const number = await store.update('count', (count = 0) => count + 1)
      await store.set(`note/${String(number).padStart(9, '0')}`, note)
    }

    /** @param {string} note */
    async function forget(note) {
      for (const { key, value } of await entries()) {
        if (value === note) await store.delete(key)
      }
    }

    ctx.tools.register({
      name: 'notes',
      description: 'Keep notes for later conversations. With no arguments, list them.',
      parameters: {
        add: { type: 'string', minLength: 1, description: 'A note to keep.' },
        remove: { type: 'string', description: 'The exact text of a note to forget.' },
      },
      async execute({ add, remove }) {
        if (remove) await forget(remove)
        if (add) await keep(add)
        return notes()
      },
    })

    ctx.commands.register({
      name: 'notes',
      description: 'Show the notes.',
      handler: async () => (await notes()).map(note => `- ${note}`).join('\n') || 'No notes yet.',
    })
  },
}
