import lockstep from "lockstep3d/eslint";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist"] },
  ...typescript.configs.recommended,
  // Name every file that holds rules. The page's own code may use what it likes.
  { ...lockstep, files: ["src/game.ts", "src/game/**/*.ts"] },
];
