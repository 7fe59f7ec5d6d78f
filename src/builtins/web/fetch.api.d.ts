/** As on the web. 30 s of silence ends a request. A body that is read whole must fit in the plugin's memory; `body` streams. */
declare function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response>
