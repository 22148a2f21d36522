import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** The size of a file as the relay of the command `lockstep` serves it, in each encoding. */
export async function servedMegabytes(lockstep: string, folder: string, path: string): Promise<Record<"br" | "gzip" | "identity", number>> {
  const relay = spawn(lockstep, ["relay", "--json", "--listen", "127.0.0.1:0", "--static", folder]);
  try {
    const [line] = await once(createInterface(relay.stdout), "line");
    const sizeIn = async (encoding: string): Promise<number> => {
      const { headers } = await fetch(`http://${JSON.parse(line).address}/${path}`, { method: "HEAD", headers: { "accept-encoding": encoding } });
      assert.equal(headers.get("content-encoding") ?? "identity", encoding);
      return Number(headers.get("content-length")) / 1e6;
    };
    return { br: await sizeIn("br"), gzip: await sizeIn("gzip"), identity: await sizeIn("identity") };
  } finally {
    relay.kill();
  }
}
