export function randomUUID(): string
export function getRandomValues<Integers>(array: Integers): Integers
export function loadSubtle(): object
