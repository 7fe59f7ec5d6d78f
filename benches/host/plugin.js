// The plugin of every workload. NUMBER is replaced, so that many copies can run.
const tool = harness.defineTool({
  name: 'count_NUMBER',
  description: 'Counts words.',
  parameters: { text: { type: 'string', required: true } },
  output: { schema: { type: 'json' }, render: (_, v) => [{ type: 'text', text: JSON.stringify(v) }] },
  execute: ({ text }) => ({ words: text.split(' ').length }),
})
harness.handle('llm/stream', ({ event }) => event.text.includes('colour')
  ? { kind: 'replace', event: { kind: 'text', text: event.text.replace('colour', 'color') } }
  : { kind: 'next' })
harness.handle('memory/recall', ({ messages }) => ({ kind: 'next', size: messages.reduce((n, m) => n + m.content.length, 0) }))
harness.handle('compute', ({ n }) => {
  const counts = new Map()
  for (let i = 0; i < n; i++) {
    const key = 'k' + (i * 7919) % 1009
    counts.set(key, (counts.get(key) ?? 0) + 1)
  }
  return [...counts].sort((a, b) => b[1] - a[1]).length
})
return { apply(ctx) { harness.registerTool(ctx, tool) } }
