import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import { expect, onTestFinished } from "vitest";

import { launchChromium, launchFirefox } from "../../apps/web/tests/site.ts";
import { PATIENCE_MS } from "../../apps/web/tests/visitor.ts";

export type Page = Awaited<ReturnType<typeof browserPage>>;

/** Runs the native relay until the test ends, and gives its host and port. */
export async function startRelay(...options: string[]): Promise<string> {
  const relay = spawn(process.env["LOCKSTEP"] ?? "lockstep", ["relay", "--json", "--listen", "127.0.0.1:0", ...options], { stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void relay.kill("SIGKILL"));
  const [line] = await once(createInterface(relay.stdout), "line");
  return JSON.parse(line).address;
}

/** A page of a browser that lasts until the test ends. */
export async function browserPage(name: "Chromium" | "Firefox") {
  const browser = await (name === "Chromium" ? launchChromium() : launchFirefox());
  onTestFinished(() => browser.close());
  return watched(await browser.newPage());
}

/** Another window of the same browser. */
export async function windowBeside(page: Page): Promise<Page> {
  return watched(await page.browserContext().newPage({ type: "window" }));
}

/** An error in the page fails the test. */
async function watched(page: Awaited<ReturnType<Awaited<ReturnType<typeof launchChromium>>["newPage"]>>) {
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(String(error)));
  page.setDefaultTimeout(PATIENCE_MS);
  await page.setViewport({ width: 640, height: 400, deviceScaleFactor: 0.5 });
  onTestFinished(() => expect(errors).toEqual([]));
  return page;
}
