import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";

const LOOPBACK = "127.0.0.1";

/** The way from every peer to a relay's UDP port on loopback, which can be cut. */
export class UdpLine {
  relayPort: number | undefined;
  isCut = false;
  readonly #near = createSocket("udp4").unref();
  /** A socket toward the relay for each peer's port. */
  readonly #far = new Map<number, Socket>();

  static async open(): Promise<UdpLine> {
    const line = new UdpLine();
    line.#near.on("message", (packet, { port }) => line.#pass(line.#farSocketOf(port), packet, line.relayPort));
    await once(line.#near.bind(0, LOOPBACK), "listening");
    return line;
  }

  get address(): string {
    return `${LOOPBACK}:${this.#near.address().port}`;
  }

  #farSocketOf(peerPort: number): Socket {
    let socket = this.#far.get(peerPort);
    if (!socket) {
      socket = createSocket("udp4", (packet) => this.#pass(this.#near, packet, peerPort)).bind(0, LOOPBACK).unref();
      this.#far.set(peerPort, socket);
    }
    return socket;
  }

  #pass(socket: Socket, packet: Buffer, port: number | undefined): void {
    if (!this.isCut && port !== undefined) socket.send(packet, port, LOOPBACK);
  }
}
