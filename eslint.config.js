import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.venv/", "**/target/", ".ci/cache/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["*.js", "test/**/*.js"], languageOptions: { globals: globals.node } },
  { files: ["dashboard/**/*.js"], languageOptions: { globals: globals.browser } },
];
