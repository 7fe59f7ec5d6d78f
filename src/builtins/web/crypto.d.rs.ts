export function getRandomValues<Integers>(array: Integers): Integers
