export const errno: Record<string, number>, signals: Record<string, number>, openFlags: Record<string, number>
export function meaningOf(errno: number): string
