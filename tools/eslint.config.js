const globals = require("globals");
const js = require("@eslint/js");

const PAGE = "util/export/page";

module.exports = [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-eval": "error", "no-var": "error" } },
  { ignores: [`${PAGE}/*`], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  {
    files: [`${PAGE}/*.js`],
    languageOptions: { sourceType: "module", globals: globals.browser },
    rules: {
      "max-len": ["error", { code: 100, ignorePattern: "^import " }],
      // The build drops each import as one line.
      "object-curly-newline": ["error", { ImportDeclaration: "never" }],
      // Names from a profiled program must stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" },
        { property: "insertAdjacentHTML" }],
    },
  },
];
