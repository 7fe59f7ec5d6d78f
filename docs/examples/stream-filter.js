// Takes the emoji out of the model's answers as they stream. The user can turn it off in the settings.

const EMOJI = /\p{Emoji_Presentation}\u{fe0f}?\u{200d}?|\p{Extended_Pictographic}\u{fe0f}\u{200d}?/gu

/** @type {CordisPlugin} */
export default {
  inject: ['settings'],
  apply(ctx) {
    const settings = ctx.settings.register('no-emoji', {
      type: 'object',
      properties: { enabled: { type: 'boolean', default: true, description: 'Remove emoji from answers.' } },
    })

    // The argument also holds the whole request, which costs nothing as long as it is not read.
    harness.handle('llm/stream', ({ event }) => {
      if (event?.kind !== 'text' || !settings.get().enabled) return
      const text = event.text.replace(EMOJI, '')
      if (text === event.text) return
      return text ? { kind: 'replace', event: { kind: 'text', text } } : { kind: 'drop' }
    })
  },
}
