/** As on the web. */
declare class Event { constructor(type: string, init?: { cancelable?: boolean }); type: string; target: EventTarget | null; timeStamp: number; defaultPrevented: boolean; preventDefault(): void; stopImmediatePropagation(): void }
/** As on the web. */
declare class EventTarget { addEventListener(type: string, listener: (event: any) => void, options?: { once?: boolean; signal?: AbortSignal }): void; removeEventListener(type: string, listener: (event: any) => void): void; dispatchEvent(event: Event): boolean }
