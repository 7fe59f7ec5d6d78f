/** As on the web, within one plugin. Nothing can be transferred. */
declare class MessageChannel { port1: MessagePort; port2: MessagePort }
/** As on the web. */
declare class MessagePort extends EventTarget { onmessage: ((event: MessageEvent) => void) | null; postMessage(message: unknown): void; start(): void; close(): void }
