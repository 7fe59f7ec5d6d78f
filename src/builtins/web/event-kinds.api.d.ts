/** As on the web. */
declare class CustomEvent<Detail = any> extends Event { constructor(type: string, init?: { detail?: Detail; cancelable?: boolean }); detail: Detail }
/** As on the web. */
declare class MessageEvent extends Event { constructor(type: string, init?: { data?: unknown; origin?: string; lastEventId?: string }); data: any; origin: string; lastEventId: string }
/** As on the web. */
declare class ErrorEvent extends Event { constructor(type: string, init?: { message?: string; error?: unknown }); message: string; error: any }
