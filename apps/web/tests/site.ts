import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import { type Browser, type BrowserContext, launch } from "puppeteer-core";

import { PATIENCE_MS, until, Visitor } from "./visitor.ts";

export const DIST = fileURLToPath(new URL("../dist", import.meta.url));

/** The path in the environment variable `setting`, or else the first of `names` on the PATH. */
function program(setting: string, names: string[]): string {
  const folders = (process.env["PATH"] ?? "").split(delimiter);
  const found = process.env[setting] ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  assert.ok(found, `install ${names[0]}, or set ${setting} to its path`);
  return found;
}

export function launchChromium(): Promise<Browser> {
  return launch({
    executablePath: program("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
    protocolTimeout: PATIENCE_MS,
    timeout: PATIENCE_MS,
    // Hidden pages are slowed, as a player's are.
    ignoreDefaultArgs: ["--disable-background-timer-throttling", "--disable-renderer-backgrounding"],
    args: [
      // WebGL with no GPU.
      "--enable-unsafe-swiftshader",
      "--disable-component-update",
      "--disable-quic",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  });
}

export function launchFirefox(): Promise<Browser> {
  const executablePath = program("FIREFOX", ["firefox", "firefox-esr"]);
  return launch({ browser: "firefox", executablePath, protocolTimeout: PATIENCE_MS, timeout: PATIENCE_MS });
}

export const BROWSERS = Object.entries({ Chromium: launchChromium, Firefox: launchFirefox });

/** The built page behind a relay on loopback, with a browser to visit it and a folder for files. */
export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), "lockstep-web-"));
  readonly #commands: ChildProcessWithoutNullStreams[] = [];
  /** Whether its pages' scenes reach the screen, for a test that looks at pixels. */
  paints = false;
  #address = "";
  /** The UDP port, if the relay has `--datagrams`. */
  datagramPort: number | undefined;
  readonly #launch: () => Promise<Browser>;
  #browser: Browser | undefined;

  constructor(launchBrowser = launchChromium) {
    this.#launch = launchBrowser;
  }

  async start(...relayOptions: string[]): Promise<void> {
    const relay = this.spawn("relay", "--listen", "127.0.0.1:0", "--static", DIST, ...relayOptions);
    const complaints = text(relay.stderr);
    const [line] = await Promise.race([
      once(createInterface(relay.stdout), "line"),
      complaints.then((said) => [`the relay stopped: ${said}`]),
    ]);
    this.#address = /ws:\/\/([^/]+)/.exec(line)?.[1] ?? assert.fail(line);
    const port = /datagrams on .*:(\d+)/.exec(line)?.[1];
    this.datagramPort = port === undefined ? undefined : Number(port);
    this.#browser = await this.#launch();
  }

  async stop(): Promise<void> {
    await this.#browser?.close();
    for (const command of this.#commands) command.kill("SIGKILL");
    rmSync(this.folder, { recursive: true });
  }

  url(rest: string): string {
    return new URL(rest, `http://${this.#address}/`).href;
  }

  roomUrl(room: string): string {
    return `ws://${this.#address}/rooms/${room}`;
  }

  /** A context shares no storage and no channel with any other. */
  context(): Promise<BrowserContext> {
    assert.ok(this.#browser, "the site has not started");
    const downloadBehavior = { policy: "allow", downloadPath: this.folder } as const;
    return this.#browser.createBrowserContext(this.#launch === launchChromium ? { downloadBehavior } : {});
  }

  /** Opens an address in a window of its own, by default in a fresh context. */
  async visit(rest: string, context?: BrowserContext): Promise<Visitor> {
    const page = await (context ?? (await this.context())).newPage({ type: "window" });
    return Visitor.open(page, this.url(rest), this.paints);
  }

  /** Opens an address in a new tab beside `neighbour`'s, which that hides. */
  async visitBeside(neighbour: Visitor, rest: string): Promise<Visitor> {
    await neighbour.page.bringToFront();
    const page = await neighbour.page.browserContext().newPage({ type: "tab" });
    await page.bringToFront();
    const visitor = await Visitor.open(page, this.url(rest), this.paints);
    await until("the other tab is hidden", () => neighbour.page.evaluate(() => document.hidden), Boolean);
    return visitor;
  }

  /** Starts the `lockstep` command. */
  spawn(...args: string[]): ChildProcessWithoutNullStreams {
    return this.#spawn(program("LOCKSTEP", ["lockstep"]), args);
  }

  /** Starts the first release's. */
  spawnReleased(...args: string[]): ChildProcessWithoutNullStreams {
    return this.#spawn(process.env["LOCKSTEP_RELEASED"] ?? assert.fail("run `cargo xtask web-test`"), args);
  }

  #spawn(path: string, args: string[]): ChildProcessWithoutNullStreams {
    const command = spawn(path, args);
    this.#commands.push(command);
    return command;
  }

  /** Runs the `lockstep` command to its end. */
  lockstep<Report>(...args: string[]): Promise<Report> {
    return report(this.spawn(...args, "--json"));
  }
}

/** What a command prints as JSON, once it has ended well. */
export async function report<Report>(command: ChildProcessWithoutNullStreams): Promise<Report> {
  const [[status], out, errors] = await Promise.all([once(command, "exit"), text(command.stdout), text(command.stderr)]);
  assert.equal(status, 0, `${command.spawnargs[1]}: ${errors}${out}`);
  return JSON.parse(out);
}
