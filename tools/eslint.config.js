const fs = require("node:fs");
const globals = require("globals");
const js = require("@eslint/js");

// The page's scripts are joined into one, so what any of them declares is known to all.
const PAGE = "util/export/page";
const declared = fs.readdirSync(PAGE).filter(name => name.endsWith(".js")).flatMap(name => {
  const text = fs.readFileSync(`${PAGE}/${name}`, "utf8");
  return [...text.matchAll(/^(?:async )?(class|const|function\*?|let) ([\w$]+)/gm)];
}).map(([, keyword, name]) => [name, keyword === "let" ? "writable" : "readonly"]);

module.exports = [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-eval": "error", "no-var": "error" } },
  { ignores: [`${PAGE}/*`], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  {
    files: [`${PAGE}/*.js`],
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.browser, ...Object.fromEntries(declared) },
    },
    rules: {
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
      // Names from a profiled program must stay text.
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" },
        { property: "insertAdjacentHTML" }],
    },
  },
];
