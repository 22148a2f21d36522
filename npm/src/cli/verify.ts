import { createReadStream, existsSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";

import { createJiti } from "jiti";

import { type Game, messageOf, type Types } from "../browser.ts";
import * as own from "../index.ts";
import { type Verdict, withReplay } from "../replays.ts";
import { SCENE } from "../rules/define.ts";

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
  const name = withReplay(replay, (raw) => raw.game());
  const { library, games } = name === SCENE ? { library: own, games: [undefined] } : await loadGames(values.game, name);
  const assets = new library.RuntimeAssets();
  for (const file of values.level ?? []) await about(file, async () => assets.add(await read(file)));

  const verdict = byAnyOf(games, (game) => library.verify(replay, { game, assets, budget: !values["no-budget"] }));
  console.log(values.json ? asJson(verdict) : asText(verdict, name !== SCENE));
  return verdict.isMet ? 0 : 1;
}

/** That of a `ReplayError`, from any copy of the package. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}

/** A module may export several games, or several versions of one. */
function byAnyOf([game, ...others]: (Game<Types> | undefined)[], play: (game: Game<Types> | undefined) => Verdict): Verdict {
  try {
    return play(game);
  } catch (error) {
    if (others.length === 0 || codeOf(error) !== "incompatible") throw error;
    return byAnyOf(others, play);
  }
}

async function about<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error).split("\n")[0]}`, { cause: error });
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

/** A game plays only in the copy of the package that its module imports, which may not be this command's. */
async function loadGames(file: string | undefined, needed: string): Promise<{ library: typeof own; games: Game<Types>[] }> {
  if (file === undefined) throw new Error(`this is a replay of ${JSON.stringify(needed)}; give the module that exports that game with --game FILE`);
  const loader = createJiti(resolve(file), { fsCache: false });
  const exports = await about(file, () => loader.import<object>(resolve(file)));
  const games = Object.values(exports).filter((value): value is Game<Types> => typeof value === "function" && "requirePlain" in value);
  if (games.length === 0) throw new Error(`${file} exports no game that defineGame has made`);
  return { library: await about(file, () => loader.import<typeof own>("lockstep3d")), games };
}

/** With the keys of the native command. */
function asJson(verdict: Verdict): string {
  const { isMet, failure, steps, checksMet, outcomesMet, refused, uncheckedSteps } = verdict;
  const first_failed_step = failure?.step ?? null;
  return JSON.stringify({ met: isMet, first_failed_step, steps, checks_met: checksMet, outcomes_met: outcomesMet, refused, unchecked_steps: uncheckedSteps });
}

function asText({ failure, steps, checksMet, outcomesMet, refused, firstRefusal, firstRulesError, uncheckedSteps }: Verdict, hasRules: boolean): string {
  const lines = [
    failure && `DESYNC: ${failure.message}`,
    failure && hasRules && "If the rules have changed since it was made, raise their version. If not, it is forged, or they are not deterministic.",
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
