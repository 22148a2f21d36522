import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { SCENE } from "../rules/define.ts";
import { manifest, packageFolder } from "./package.ts";

/** What the template calls its project and its game, and the files that name it. */
const PLACEHOLDER = "starter";
const NAMING_FILES = ["index.html", "README.md", "src/game.ts"];

export function newProject(args: string[]): void {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: { from: { type: "string" } } });
  const [given] = positionals;
  if (given === undefined || positionals.length > 1) throw new Error("new takes one NAME, the folder to make");
  const folder = resolve(given);
  const name = basename(folder);
  if (!/^[a-z][\w-]*$/i.test(name)) throw new Error(`"${name}" cannot name a project: it must start with a letter, and have only ASCII letters, digits, - and _`);
  if (name === SCENE || name === "lockstep3d") throw new Error(`"${name}" cannot name a project, as Lockstep uses that name`);
  if (existsSync(folder) && readdirSync(folder).length > 0) throw new Error(`${given} exists, and is not empty; give a new name`);

  cpSync(join(packageFolder, "template"), folder, { recursive: true });
  // Under its own name, npm would leave it out of our package.
  renameSync(join(folder, "gitignore"), join(folder, ".gitignore"));
  const edit = (file: string, change: (text: string) => string): void => writeFileSync(join(folder, file), change(readFileSync(join(folder, file), "utf8")));
  for (const file of NAMING_FILES) edit(file, (text) => text.replaceAll(PLACEHOLDER, name));
  edit("package.json", (text) => {
    const project: { dependencies: object } = JSON.parse(text);
    const dependencies = { ...project.dependencies, lockstep3d: values.from ?? copyPackage(folder) };
    return `${JSON.stringify({ ...project, name: name.toLowerCase(), dependencies }, null, 2)}\n`;
  });
  console.log(`made ${given}, with its rules in src/game.ts. In that folder, try\n  npm install\n  npm run dev`);
}

/** The project then installs this very build, wherever that came from. It gives the dependency. */
function copyPackage(project: string): string {
  const vendor = join(project, "vendor");
  mkdirSync(vendor);
  // Windows runs npm only through a shell, so the path goes by the environment and needs no quotes.
  execSync("npm pack --loglevel=error", { cwd: packageFolder, env: { ...process.env, npm_config_pack_destination: vendor } });
  return `file:vendor/lockstep3d-${manifest.version}.tgz`;
}
