import javascript from "@eslint/js";
import lockstep from "lockstep3d/eslint";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist", "pkg", "template/eslint.config.js"] },
  javascript.configs.recommended,
  ...typescript.configs.strict,
  { rules: { eqeqeq: "error", "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }] } },
  { ignores: ["tests/**"], rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] } },
  { ...lockstep, files: ["template/src/game.ts", "examples/*/game.ts"] },
];
