#!/usr/bin/env node

import { messageOf } from "./browser.ts";
import { newProject } from "./cli/new.ts";
import { manifest } from "./cli/package.ts";
import { codeOf, verifyReplay } from "./cli/verify.ts";
import { printable } from "./printable.ts";

const USAGE = `Usage:
  lockstep3d new NAME        Makes a Vite project with a small game for two
    --from SPEC              What it depends on for lockstep3d [default: a copy of this package]

  lockstep3d verify REPLAY   Plays a replay again, and compares. REPLAY is a file, a link, or - for standard input
    --game FILE              The module that exports its game, in TypeScript or JavaScript. A scene needs none
    --level FILE             A level or a shape that it names. Give it once for each
    --no-budget              Plays it however much that costs
    --json                   Prints the verdict as JSON

Exit status: 0 fine, 1 a desync, 2 bad input or usage, 3 made by an incompatible build.`;

async function run([command, ...args]: string[]): Promise<number> {
  if ([command, ...args].some((word) => word === "--help" || word === "-h")) console.log(USAGE);
  else if (command === "--version") console.log(`lockstep3d ${manifest.version}`);
  else if (command === "new") newProject(args);
  else if (command === "verify") return verifyReplay(args);
  else throw new Error(`${command === undefined ? "a command is needed" : `there is no command ${command}`}; try --help`);
  return 0;
}

try {
  process.exitCode = await run(process.argv.slice(2));
} catch (error) {
  const code = codeOf(error);
  console.error(`error: ${printable(messageOf(error))}${code === "budget" ? "; to play it all the same, give --no-budget" : ""}`);
  process.exitCode = code === "incompatible" ? 3 : 2;
}
