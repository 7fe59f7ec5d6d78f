// Notes that survive a restart, as a tool and a /notes command. They are kept in settings.yaml.

/** @type {CordisPlugin} */
const plugin = {
  inject: ['settings', 'commands'],
  apply(ctx) {
    const store = ctx.settings.register('notes', {
      type: 'object',
      properties: { items: { type: 'array', items: { type: 'string' }, default: [] } },
    })
    /** @returns {string[]} */
    const notes = () => store.get().items

    // Each change reads the list only when the one before it is on disk, so that none is lost.
    let lastChange = Promise.resolve()
    /** @param {(notes: string[]) => string[]} edit */
    const change = edit => {
      const write = () => store.update({ items: edit(notes()) })
      return (lastChange = lastChange.then(write, write))
    }

    ctx.tools.register(harness.defineTool({
      name: 'notes',
      description: 'Keep notes for later conversations. With no arguments, list them.',
      parameters: {
        add: { type: 'string', minLength: 1, description: 'A note to keep.' },
        remove: { type: 'string', description: 'The exact text of a note to forget.' },
      },
      async execute({ add, remove }) {
        await change(old => [...old.filter(note => note !== remove), ...(add ? [add] : [])])
        return notes()
      },
    }))

    ctx.commands.register({
      name: 'notes',
      description: 'Show the notes.',
      handler: () => notes().map(note => `- ${note}`).join('\n') || 'No notes yet.',
    })
  },
}

// @ts-expect-error A source is the body of a function.
return plugin
