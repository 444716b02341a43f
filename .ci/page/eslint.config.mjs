import js from "@eslint/js";

// The scripts share one scope in the page. tsc checks their names across files.
export default [
  js.configs.recommended,
  { files: ["*.js"], languageOptions: { sourceType: "script" }, rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] } },
  { files: ["*.cjs"], rules: { "no-undef": "off" } },
];
