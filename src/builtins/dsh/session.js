// `@deepseek-ai/dsh-session`.

/**
 * It only changes the type.
 * @param {string} id
 */
export const SessionId = id => id
