/** `createUserMessage`, which gives a frozen message with a new id. */
declare module '@deepseek-ai/dsh-llm' {
  export function createUserMessage<Fields extends object>(fields: Fields): Readonly<Fields & { role: 'user'; id: string }>
}
