import WebSocket from "ws";

/** `ws`, with the two habits of a browser's WebSocket that the wasm relies on. */
export class NodeSocket extends WebSocket {
  constructor(url: string) {
    super(url);
    // A `close` follows, which the wasm hears. An `error` that nobody hears would end the process.
    this.on("error", () => {});
  }

  /** The bytes are a view of the wasm's memory, and `ws` may queue them. */
  override send(message: Uint8Array): void {
    super.send(message.slice());
  }
}
