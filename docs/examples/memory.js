// A long-term memory for the app. It records what is said at each step, and the model searches it in any language.

const LONGEST_TEXT = 4000

/** @param {AppMessage} message */
const isSpeech = message => message.role !== 'tool' && message.content.trim() !== ''

/** @type {CordisPlugin} */
export default {
  inject: ['store', 'systemPrompt'],
  apply(ctx) {
    const memory = ctx.store.open('memory')

    // The key is the message's own, so one that is reported twice is stored once. Search reads every string of a
    // value, which is why the speaker and the time are not strings.
    /** @param {AppMessage} message */
    const record = ({ id, role, content, createdAtMilliseconds }) =>
      memory.set(id, { text: content.slice(0, LONGEST_TEXT), isUser: role === 'user', at: createdAtMilliseconds })

    // Writes that wait together are one transaction.
    harness.handle('memory/record', async ({ messages }) => {
      await Promise.all(messages.filter(isSpeech).map(record))
    })

    // What the user has just typed comes before the step, and so is not among the step's own messages.
    harness.handle('memory/recall', async ({ messages }) => {
      const last = messages.at(-1)
      if (last?.role === 'user' && isSpeech(last)) await record(last)
    })

    ctx.tools.register({
      name: 'recall',
      description: 'Search all earlier conversations. The best matches come first.',
      parameters: {
        query: { type: 'string', required: true, description: 'Words that may have been used, in any language.' },
        limit: { type: 'integer', minimum: 1, maximum: 20, default: 5 },
      },
      async execute({ query, limit }) {
        const hits = await memory.search(query, { limit })
        return hits.map(({ value }) => ({
          when: new Date(value.at).toISOString(),
          who: value.isUser ? 'user' : 'assistant',
          text: value.text,
        }))
      },
    })

    ctx.systemPrompt.section({
      name: 'memory',
      order: 200,
      text: 'When the user refers to something that is not in this conversation, look for it with recall.',
    })
  },
}
