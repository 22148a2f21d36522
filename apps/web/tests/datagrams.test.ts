import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { launchFirefox, report, Site } from "./site.ts";
import { UdpLine } from "./udp-line.ts";
import { until, Visitor } from "./visitor.ts";

interface Joined {
  agreed: boolean;
  inputs_sent: number;
  inputs_landed: number;
}

test("Chromium, Firefox and a native peer share a room over datagrams beside a released peer, and play on without UDP", async (t) => {
  const [site, udp, firefox] = [new Site(), await UdpLine.open(), await launchFirefox()];
  t.after(() => Promise.all([firefox.close(), site.stop()]));
  udp.isCut = true;
  await site.start("--datagrams", "127.0.0.1:0", "--advertise", udp.address);
  udp.relayPort = site.datagramPort;

  const pages = [await site.visit("?room=udp"), await Visitor.open(await firefox.newPage(), site.url("?room=udp"))];
  await Promise.all(pages.map((page) => page.playsWith(2)));
  const join = ["join", site.roomUrl("udp"), "tabletop", "--timeout", "240", "--json"];
  const natives = [site.spawn(...join), site.spawnReleased(...join)];
  const reports = Promise.all(natives.map((native) => report<Joined>(native)));
  await Promise.all(pages.map((page) => page.playsWith(4)));

  const datagramPeers = async (): Promise<number> => {
    const metrics = await (await fetch(site.url("metrics"))).text();
    return Number(/^lockstep_relay_datagram_peers (\d+)/m.exec(metrics)?.[1]);
  };
  let throws = 0;
  for (const isCut of [true, false, true, false]) {
    udp.isCut = isCut;
    // Each page throws as the path changes, and again once it has.
    for (const hasChanged of [false, true]) {
      if (hasChanged) await until("the relay sees the change", datagramPeers, (peers) => peers === (isCut ? 0 : 3));
      for (const page of pages) {
        if (hasChanged) await page.until("the page sees it", ({ session }) => session?.usesDatagrams === !isCut);
        await page.page.click("#throw");
      }
      throws += 1;
    }
    await Promise.all(pages.map((page) => page.agreesOn(2)));
  }

  for (const native of natives) native.kill("SIGINT");
  for (const { agreed, inputs_sent, inputs_landed } of await reports) {
    assert.deepEqual({ agreed, inputs_landed }, { agreed: true, inputs_landed: inputs_sent });
  }
  const [chromium] = pages;
  assert.ok(chromium);
  const file = `${site.folder}/udp.json`;
  await site.lockstep("convert", await chromium.linkFrom("#share"), file);
  const { inputs }: { inputs: { player?: number; input?: unknown }[] } = JSON.parse(readFileSync(file, "utf8"));
  for (const page of pages) {
    const { id } = await page.seat();
    assert.equal(inputs.filter((entry) => (entry.player ?? 0) === id && entry.input !== undefined).length, throws);
  }
});
