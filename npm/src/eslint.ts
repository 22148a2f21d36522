// A preset of ESLint's own rules, for the files that hold a game's rules.

import { CLOCK_ADVICE, MATH_ADVICE, RANDOM_ADVICE } from "./unportable.ts";

const AT_TOP = ":matches(Program, Program > ExportNamedDeclaration) > VariableDeclaration";
const OUTER_STATE = "A late joiner and a rollback have only the state, so keep whatever changes in that.";
const LATER = "Rules must do all their work before they return.";
const OF_THE_MACHINE = "It differs from peer to peer; send what the rules need as an input.";

function advise(advice: string): string {
  return `Not in a game's rules: ${advice}.`;
}

function globals(names: string[], message: string): { name: string; message: string }[] {
  return names.map((name) => ({ name, message }));
}

const preset: { name: string; rules: Record<string, ["error", ...object[]]> } = {
  name: "lockstep3d/rules",
  rules: {
    "no-restricted-properties": [
      "error",
      ...Array.from(MATH_ADVICE, ([property, advice]) => ({ object: "Math", property, message: advise(advice) })),
      ...["localeCompare", "toLocaleString", "toLocaleLowerCase", "toLocaleUpperCase"].map((property) => ({ property, message: OF_THE_MACHINE })),
    ],
    "no-restricted-globals": [
      "error",
      ...globals(["Date", "performance"], advise(CLOCK_ADVICE)),
      ...globals(["crypto"], advise(RANDOM_ADVICE)),
      ...globals(["fetch", "Promise", "queueMicrotask", "requestAnimationFrame", "setInterval", "setTimeout"], LATER),
      ...globals(["document", "globalThis", "Intl", "localStorage", "location", "navigator", "process", "self", "sessionStorage", "window"], OF_THE_MACHINE),
    ],
    "no-restricted-syntax": [
      "error",
      { selector: ":matches([operator='**'], [operator='**='])", message: advise("** differs between browsers; multiply, or use math.pow from lockstep3d") },
      { selector: ":function[async=true]", message: LATER },
      { selector: `${AT_TOP}[kind=/^(let|var)$/]`, message: OUTER_STATE },
      // An empty collection is there to be filled.
      { selector: `${AT_TOP} > VariableDeclarator > :matches(ArrayExpression[elements.length=0], ObjectExpression[properties.length=0])`, message: OUTER_STATE },
      { selector: `${AT_TOP} > VariableDeclarator > NewExpression[callee.name=/^(Weak)?(Map|Set)$/][arguments.length=0]`, message: OUTER_STATE },
    ],
  },
};

export default preset;
