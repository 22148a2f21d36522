import { createReadStream, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { createJiti } from "jiti";

import { RuntimeAssets } from "../assets.ts";
import { type Game, messageOf, type Types } from "../browser.ts";
import { type Verdict, verify, withReplay } from "../replays.ts";
import { findDefinition, SCENE } from "../rules/define.ts";
import { packageFolder } from "./package.ts";

/** The limit of a replay, which is the largest of these files. */
const MAX_MIB = 128;

/** Gives the exit status. */
export async function verifyReplay(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { game: { type: "string" }, level: { type: "string", multiple: true }, "no-budget": { type: "boolean" }, json: { type: "boolean" } },
  });
  const [source] = positionals;
  if (source === undefined || positionals.length > 1) throw new Error("verify takes one REPLAY: a file, a link in quotes, or - for standard input");
  const isLink = /replay(=|%3d)/i.test(source) && !existsSync(source);
  const replay = isLink ? source : await about(source, () => read(source));
  const assets = new RuntimeAssets();
  for (const file of values.level ?? []) await about(file, async () => assets.add(await read(file)));

  const needed: GameId = JSON.parse(withReplay(replay, (raw) => raw.game()));
  const game = needed.name === SCENE ? undefined : await loadGame(values.game, needed);
  const verdict = verify(replay, { game, assets, budget: !values["no-budget"] });
  console.log(values.json ? asJson(verdict) : asText(verdict));
  return verdict.isMet ? 0 : 1;
}

interface GameId {
  name: string;
  version: number;
}

async function about<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error)}`, { cause: error });
  }
}

async function read(file: string): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_MIB << 20) throw new Error(`it is larger than the limit of ${MAX_MIB} MiB`);
  }
  return Buffer.concat(chunks);
}

/** The export that is the replay's game. Failing that, it is the nearest, so that verifying says how they differ. */
async function loadGame(file: string | undefined, needed: GameId): Promise<Game<Types>> {
  if (file === undefined) throw new Error(`this is a replay of ${JSON.stringify(needed.name)}; give the module that exports that game with --game FILE`);
  // The module must define its game in this command's wasm, whichever copy of the package it would find.
  const loader = createJiti(import.meta.url, { alias: { lockstep3d: join(packageFolder, "dist/index.js") }, fsCache: false });
  const exports = await about(file, () => loader.import<object>(resolve(file)));
  const games = Object.values(exports).filter((value): value is Game<Types> => findDefinition(value) !== undefined);
  const named = games.filter((game) => findDefinition(game)?.name === needed.name);
  const game = named.find((candidate) => findDefinition(candidate)?.version === needed.version) ?? named[0] ?? games[0];
  if (!game) throw new Error(`${file} exports no game that defineGame has made`);
  return game;
}

/** With the keys of the native command. */
function asJson(verdict: Verdict): string {
  const { isMet, failure, steps, checksMet, outcomesMet, refused, uncheckedSteps } = verdict;
  const first_failed_step = failure?.step ?? null;
  return JSON.stringify({ met: isMet, first_failed_step, steps, checks_met: checksMet, outcomes_met: outcomesMet, refused, unchecked_steps: uncheckedSteps });
}

function asText({ failure, steps, checksMet, outcomesMet, refused, firstRefusal, firstRulesError, uncheckedSteps }: Verdict): string {
  const lines = [
    failure && `DESYNC: ${failure.message}`,
    `met ${count(checksMet, "check")} and ${count(outcomesMet, "outcome")}, in ${count(steps, "step")}`,
    firstRefusal && `entries refused: ${refused}, the first at step ${firstRefusal.step}: ${firstRefusal.message}`,
    firstRulesError && `the rules first failed at step ${firstRulesError.step}: ${firstRulesError.message}`,
    uncheckedSteps > 0 && `no check covers the last ${count(uncheckedSteps, "step")}`,
  ];
  return lines.filter(Boolean).join("\n");
}

function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
