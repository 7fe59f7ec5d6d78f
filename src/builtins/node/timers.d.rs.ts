// The natives are in services/timer/mod.rs.
export function setTimeout(callback: () => void, delay: number): number
export function setInterval(callback: () => void, delay: number): number
export function setImmediate(callback: () => void): number
export function clear(id: number): void
