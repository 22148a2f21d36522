import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** One visitor's way to a site on loopback, which can be cut while the others' are not. */
export class Line {
  readonly #server = createServer((near) => this.#carry(near));
  readonly #sockets = new Set<Socket>();
  readonly #site: URL;
  #isCut = false;

  private constructor(site: URL) {
    this.#site = site;
  }

  static async to(site: string): Promise<Line> {
    const line = new Line(new URL(site));
    await once(line.#server.listen(0, "127.0.0.1").unref(), "listening");
    return line;
  }

  url(rest: string): string {
    return new URL(rest, `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/`).href;
  }

  cut(): void {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  mend(): void {
    this.#isCut = false;
  }

  #carry(near: Socket): void {
    if (this.#isCut) return void near.destroy();
    const far = connect(Number(this.#site.port), this.#site.hostname);
    for (const [from, to] of [[near, far], [far, near]] as const) {
      this.#sockets.add(from);
      from.setNoDelay().pipe(to);
      from.on("error", () => to.destroy()).on("close", () => this.#sockets.delete(from));
    }
  }
}
