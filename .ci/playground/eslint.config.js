import js from "@eslint/js";
import globals from "globals";

const PAGE = "gateway/playground/src/page/**";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: [PAGE, ".ci/playground/*.test.js"], languageOptions: { globals: globals.browser } },
  { ignores: [PAGE], languageOptions: { globals: globals.node } },
];
