import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";

import { expect, onTestFinished, test } from "vitest";

import { pixelsOf } from "../../apps/web/tests/pixels.ts";
import { until } from "../../apps/web/tests/visitor.ts";
import { browserPage, type Page, windowBeside } from "./site.ts";
import { inRepository, run, temporaryFolder } from "./support.ts";

/** A fixed body's default mesh, once lit. */
const FLOOR = [0x88, 0x90, 0xa0];

/** A user's environment: Node, npm and a shell, and nothing of Rust or of this test run. */
function withoutRust(folder: string): NodeJS.ProcessEnv {
  const bin = join(folder, "bin");
  mkdirSync(bin);
  for (const name of ["node", "npm", "npx", "sh"]) {
    const found = (process.env["PATH"] ?? "").split(delimiter).map((at) => join(at, name)).find(existsSync);
    symlinkSync(found ?? name, join(bin, name));
  }
  const isOurs = /^(VITEST|NODE_ENV$|npm_(package|lifecycle|config_local_prefix))/;
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOurs.test(name))), PATH: bin };
}

/** Runs Vite until the test ends, and gives its address. */
async function serve(cwd: string, env: NodeJS.ProcessEnv, ...args: string[]): Promise<string> {
  const vite = spawn(join(cwd, "node_modules/.bin/vite"), [...args, "--host", "127.0.0.1", "--port", "0"], { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void vite.kill());
  for await (const line of createInterface(vite.stdout)) {
    const address = /http:\S+/.exec(stripVTControlCharacters(line));
    if (address) return address[0];
  }
  throw new Error("Vite stopped");
}

const sees = (page: Page, selector: string, pattern: RegExp) =>
  until(`${selector} shows ${pattern}`, () => page.evaluate(`document.querySelector("${selector}")?.textContent ?? ""`) as Promise<string>, (text) => pattern.test(text));

/** Each block of code that has a file's name. */
function filesIn(page: string): { name: string; code: string }[] {
  const blocks = readFileSync(inRepository(page), "utf8").matchAll(/^```\w+ title="(.+)"\n([^]*?)^```/gm);
  return Array.from(blocks, ([, name = "", code = ""]) => ({ name, code }));
}

test("with no Rust, the tarball goes from new to two players, a link that verifies, and the manual's code", async () => {
  const outside = temporaryFolder();
  const [env, project] = [withoutRust(outside), join(outside, "marbles")];
  const shell = async (line: string, cwd = project) => {
    const { status, out, errors } = await run("sh", ["-c", line], { cwd, env });
    expect(status, `${line}\n${out}${errors}`).toBe(0);
    return out;
  };
  const tarball = (await shell(`npm pack --silent --pack-destination '${outside}'`, inRepository("npm"))).trim();
  await shell(`! command -v cargo && npx --yes --cache ./cache ./${tarball} new marbles`, outside);
  await shell("npm install --no-audit --no-fund");

  const first = await browserPage("Chromium");
  const address = await serve(project, env);
  await first.goto(address);
  await sees(first, "#scores", /^You: 0$/);
  const second = await windowBeside(first);
  await second.goto(address);
  await sees(second, "#scores", /^Player \d: 0 · You: 0$/);
  await second.keyboard.down("ArrowRight");
  await sees(first, "#scores", /^You: [12] · Player \d: 0$/);
  await second.keyboard.up("ArrowRight");
  await second.reload();
  await sees(second, "#scores", / · You: 0$/);
  await first.click("#share");
  const link = await first.evaluate("document.querySelector('#replay').href");
  expect(await shell(`npx lockstep3d verify '${link}' --game src/game.ts`)).toMatch(/^met \d+ checks/);
  await second.close();

  await shell("npm run build");
  await first.goto(`${await serve(project, env, "preview")}${new URL(String(link)).hash}`);
  await sees(first, "#news", /fell/);
  expect(await pixelsOf(first, FLOOR)).toBeGreaterThan(1000);
  await first.close();

  for (const { name, code } of ["docs/typescript-tutorial.md", "docs/typescript.md", "README.md"].flatMap(filesIn)) {
    const path = join(project, name);
    // A page quotes the project's own files in part, and gives others whole.
    if (existsSync(path)) expect(readFileSync(path, "utf8").replaceAll("marbles", "my-game"), name).toContain(code);
    else writeFileSync((mkdirSync(dirname(path), { recursive: true }), path), code);
  }
  await shell("npm run check");
  // A project skips the check of its libraries' types, and would take a broken one for `any`.
  writeFileSync(join(project, "entries.ts"), ["", "/testing", "/node", "/eslint"].map((entry) => `import "lockstep3d${entry}";`).join("\n"));
  await shell("npx tsc --ignoreConfig --noEmit --strict --target es2023 --module nodenext entries.ts");
  expect(await shell("npm test")).toMatch(/Test Files.*[3-9] passed/);
});

test("the React example drops a crate in both of its windows", async () => {
  const address = await serve(inRepository("npm"), process.env, "examples/react");
  const first = await browserPage("Chromium");
  const second = await windowBeside(first);
  for (const page of [first, second]) await page.goto(address);
  const drop = async () => {
    await first.mouse.click(320, 220);
    return (await second.evaluate("document.body.textContent")) as string;
  };
  await until("the other window has a crate", drop, (text) => /Crates: [1-9]/.test(text));
  await until("the floor is drawn", () => pixelsOf(second, FLOOR), (pixels) => pixels > 1000);
});
