import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv/", "build/", "install/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", { property: "innerHTML", message: "Names stay text." }],
    },
  },
];
