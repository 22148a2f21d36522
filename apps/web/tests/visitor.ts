import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import type { SessionStatus, Status } from "lockstep-browser";
import type { Page } from "puppeteer-core";

/** Nothing waits this long unless it has failed, however loaded the machine is. */
export const PATIENCE_MS = Number(process.env["PATIENCE_MS"] ?? 240_000);
/** Small, as every pixel is drawn in software. */
const VIEWPORT = { width: 480, height: 360, deviceScaleFactor: 0.5 };

/**
 * Counts what the page asks of the browser. Unless it `paints`, WebGL's draws go no further, as in software
 * they would take most of the tests' time. It is text, as the loader would rewrite a function.
 */
const counters = (paints: boolean): string => `{
  globalThis.counts = { frames: 0, draws: 0 };
  const count = (owner, method, counter) => {
    const real = owner?.[method];
    if (real) owner[method] = function (...args) {
      counts[counter] += 1;
      if (counter === "frames" || ${paints}) return real.apply(this, args);
    };
  };
  count(globalThis, "requestAnimationFrame", "frames");
  for (const method of ["drawElements", "drawArrays", "drawElementsInstanced"]) count(globalThis.WebGL2RenderingContext?.prototype, method, "draws");
}`;

/** Polls until `read` gives something that `isDone`. */
export async function until<Value>(what: string, read: () => Promise<Value>, isDone: (value: Value) => unknown): Promise<Value> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(150)) {
    const value = await read();
    if (isDone(value)) return value;
    assert.ok(Date.now() < deadline, `gave up waiting until ${what}: ${JSON.stringify(value)}`);
  }
}

/** One person at the page. An error in the page fails whatever they wait for next. */
export class Visitor {
  readonly page: Page;
  readonly #errors: string[] = [];

  private constructor(page: Page) {
    this.page = page;
    page.on("pageerror", (error) => this.#errors.push(String(error)));
    page.setDefaultTimeout(PATIENCE_MS);
  }

  static async open(page: Page, url: string, paints = false): Promise<Visitor> {
    const visitor = new Visitor(page);
    await page.setViewport(VIEWPORT);
    await page.evaluateOnNewDocument(counters(paints));
    await visitor.goesTo(url);
    return visitor;
  }

  async goesTo(url: string): Promise<void> {
    await this.page.goto(url);
    await this.#starts();
  }

  async reloads(): Promise<void> {
    await this.page.reload();
    await this.#starts();
  }

  async #starts(): Promise<void> {
    await this.until("the game starts", ({ players, session, replay }) => players.length > 0 || session || replay);
  }

  address(): Promise<string> {
    return this.page.evaluate(() => location.href);
  }

  /** Presses the Back button, within one page. */
  async goesBack(): Promise<void> {
    await this.page.evaluate(() => history.back());
  }

  /** Waits until an element's text matches. */
  sees(selector: string, pattern: RegExp): Promise<string> {
    return until(`${selector} shows ${pattern}`, () => this.text(selector), (text) => pattern.test(text));
  }

  seesThrows(throws: number): Promise<string> {
    return this.sees(".tally", new RegExp(`· ${throws} throws?$`));
  }

  /** At the tabletop, throws until it has points. It gives the throws on the board. */
  async scores(): Promise<number> {
    let throws = Number(/(\d+) throws?$/.exec(await this.text(".tally"))?.[1]);
    const throwOnce = async (): Promise<number> => {
      await this.page.click("#throw");
      throws += 1;
      await sleep(1000);
      return this.score();
    };
    await until("a block falls", throwOnce, (score) => score > 0);
    await this.seesThrows(throws);
    return throws;
  }

  async score(): Promise<number> {
    return Number(await this.text("#rename + b"));
  }

  /** Its own id and name. */
  async seat(): Promise<{ id: number; displayName: string }> {
    const { me, players } = await this.until("it has a seat", (now) => now.players.some(({ id }) => id === now.me));
    const { id, displayName } = players.find((player) => player.id === me) ?? assert.fail();
    return { id, displayName };
  }

  async renames(name: string): Promise<void> {
    await this.page.click("#rename");
    await this.page.waitForSelector("#name-dialog[open]");
    await this.page.keyboard.type(name);
    await this.page.keyboard.press("Enter");
  }

  #statusText(): Promise<string | null> {
    assert.deepEqual(this.#errors, []);
    return this.page.evaluate(() => document.querySelector("#people")?.getAttribute("data-status") ?? null);
  }

  async status(): Promise<Status> {
    return JSON.parse((await this.#statusText()) ?? "null");
  }

  async session(): Promise<SessionStatus> {
    return (await this.status()).session ?? assert.fail("the page is not in a session");
  }

  until(what: string, isDone: (status: Status) => unknown): Promise<Status> {
    return until(what, () => this.status(), (status) => status && isDone(status));
  }

  /** Waits until it is in step, in a game of so many players. */
  playsWith(players: number): Promise<Status> {
    return this.until(`${players} play`, (now) => now.session?.phase === "playing" && now.players.length === players);
  }

  /** Waits for so many more checks to agree, and sees that none has ever failed. */
  async agreesOn(checks: number): Promise<void> {
    const goal = (await this.session()).checksAgreed + checks;
    await this.until(`${goal} checks agree`, ({ session }) => session && (session.checksAgreed >= goal || session.checksFailed));
    assert.equal((await this.session()).checksFailed, 0);
  }

  /** Plays a replay to its end, fast. */
  async watchesToTheEnd(): Promise<Status> {
    await this.until("a replay plays", ({ replay }) => replay);
    await this.page.select("#speed", "16");
    return this.until("the replay ends", ({ step, replay }) => step === replay?.steps);
  }

  /** The text of an element, or nothing if it is hidden. */
  text(selector: string): Promise<string> {
    // One call finds and reads it. `$eval` takes two, and the page may replace the element between them.
    return this.page.evaluate((wanted) => {
      const found = document.querySelector(wanted);
      if (!found) throw new Error(`the page has no ${wanted}`);
      return found.checkVisibility() ? (found.textContent ?? "") : "";
    }, selector);
  }

  counts(): Promise<{ frames: number; draws: number }> {
    return this.page.evaluate(() => Reflect.get(globalThis, "counts"));
  }

  /** Sets a slider. */
  slides(selector: string, value: number): Promise<void> {
    const slide = (input: Element, to: number): void => {
      Object.assign(input, { valueAsNumber: to }).dispatchEvent(new Event("input", { bubbles: true }));
    };
    return this.page.$eval(selector, slide, value);
  }

  /** Presses a button that offers a link, and reads it. The dialog stays open. */
  async linkFrom(button: string): Promise<string> {
    await this.page.click(button);
    await this.page.waitForSelector("#dialog[open]");
    return this.page.$eval("input#link", (input) => input.value);
  }

  /** Invites a friend, and gives the link once the room is open. */
  async invites(): Promise<string> {
    const link = await this.linkFrom("#invite");
    await this.page.click("#done");
    await this.until("the room is open", ({ session }) => session?.phase === "playing");
    return link;
  }

  async closesTab(): Promise<void> {
    const closed = new Promise((resolve) => this.page.once("close", resolve));
    await this.page.close({ runBeforeUnload: true });
    await closed;
  }

  /** Closes its whole context. */
  async leaves(): Promise<void> {
    assert.deepEqual(this.#errors, []);
    await this.page.browserContext().close();
  }
}
