// Holds the imports of JavaScript and TypeScript against the packages that are installed, and prints what it found as JSON.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

/** @typedef {{source: string, is_script: boolean, is_typed: boolean, file: string}} Unit */
/** @typedef {{line: number, module: string, name?: string}} Use */
/** @type {{packages: string[], units?: Unit[], disowns?: string[], probes?: [string, null][]}} */
const request = JSON.parse(fs.readFileSync(path.join(__dirname, "request.json"), "utf8"));
const modules = process.env.NODE_PATH ?? "";

/** @param {string} module */
const packageOf = (module) => module.split("/").slice(0, module.startsWith("@") ? 2 : 1).join("/");

/** @template T @param {(key: string) => T} make */
function once(make) {
  /** @type {Map<string, T>} */
  const made = new Map();
  return (/** @type {string} */ key) => (made.has(key) || made.set(key, make(key)), /** @type {T} */ (made.get(key)));
}

/** Every word in a package's code and types. A name among them may be a type, or an export for browsers. */
const wordsOf = once((name) => {
  const words = new Set();
  for (const file of fs.readdirSync(path.join(modules, name), { recursive: true, encoding: "utf8" })) {
    if (!/\.d\.[cm]?ts$|browser[^/]*\.[cm]?js$/.test(file)) continue;
    for (const [word] of fs.readFileSync(path.join(modules, name, file), "utf8").replace(/\/\*[^]*?\*\//g, "").matchAll(/[\w$]+/g)) words.add(word);
  }
  return words;
});

/** What a module gives to `import` and to `require`; null where a named package lacks it; undefined where it does not load. */
const load = once(async (module) => {
  const attempts = await Promise.allSettled([import(module), (async () => require(module))()]);
  const loaded = attempts.flatMap((attempt) => (attempt.status === "fulfilled" ? [attempt.value, attempt.value?.default] : []));
  if (loaded.length) return loaded.filter((value) => value !== undefined && value !== null);
  const folder = path.join(modules, packageOf(module));
  const subpath = `.${module.slice(packageOf(module).length)}`;
  const manifest = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  // A bundler or an older resolver may find what Node does not.
  const parent = path.dirname(path.join(folder, subpath));
  const isOnDisk = fs.existsSync(parent) && fs.readdirSync(parent).some((file) => file.startsWith(path.basename(subpath)));
  const keys = Object.keys(manifest.exports ?? {});
  return subpath === "." || isOnDisk || keys.some((key) => key === subpath || key.includes("*")) ? undefined : null;
});

/** Whether a module is there, and exports the name; null where that cannot be told. @param {string} module @param {string} [name] */
async function has(module, name) {
  if (!fs.existsSync(path.join(modules, packageOf(module)))) return null;
  const loaded = await load(module);
  if (loaded === undefined || loaded === null) return loaded === null ? false : null;
  if (name === undefined || loaded.some((value) => name in Object(value) || value[name] !== undefined)) return true;
  return wordsOf(packageOf(module)).has(name) ? null : false;
}

/** The modules that a unit imports, and the names that it takes from them. `bound` holds what earlier units imported whole.
 * @param {Unit} unit @param {Map<string, string>} bound */
function usesOf(unit, bound) {
  const blank = (/** @type {string} */ text) => text.replace(/[^\n]/g, " ");
  const source = unit.source.replace(/\/\*[^]*?\*\/|(?<![:"'`])\/\/.*/g, blank);
  const lineAt = (/** @type {number} */ offset) => source.slice(0, offset).split("\n").length;
  const imports = /\bimport\s+(?!type\b)([\w$\s,*{}]+?)\s*from\s*['"]([^'"]+)['"]|\b(?:const|let|var)\s+([\w$]+|\{[\w$\s,:]*\})\s*=\s*require\(['"]([^'"]+)['"]\)(?![.(])/g;
  const code = source.replace(imports, blank).replace(/"[^"\n]*"|'[^'\n]*'/g, blank);
  /** @type {Use[]} */
  const uses = [];
  for (const found of source.matchAll(imports)) {
    const [clause, module, line] = [found[1] ?? found[3], found[2] ?? found[4], lineAt(found.index)];
    const whole = /^(?:\*\s*as\s+)?([\w$]+)/.exec(clause)?.[1];
    if (whole) bound.set(whole, module);
    uses.push({ line, module });
    for (const item of /\{([^}]*)\}/.exec(clause)?.[1].split(",") ?? []) {
      const [name, local = name] = item.trim().split(/\s+as\s+|\s*:\s*/);
      // In TypeScript, a name that is never called may be a type that another package declares.
      const isValue = !unit.is_typed || new RegExp(`(?<![\\w$.])${local.replaceAll("$", "\\$")}\\s*[(.]`).test(code);
      if (/^[\w$]+$/.test(name) && isValue) uses.push({ line, module, name });
    }
  }
  for (const { 1: owner, 2: name, index } of code.matchAll(/(?<![\w$.])([\w$]+)\.([\w$]+)\s*\(/g)) {
    const module = bound.get(owner);
    const isRebound = new RegExp(`(const|let|var|[(,{])\\s*${owner.replaceAll("$", "\\$")}\\s*[=,):}]|\\.use\\(|\\.extend\\(`).test(code);
    if (module && !isRebound) uses.push({ line: lineAt(index), module, name });
  }
  return uses.filter((use) => request.packages.includes(packageOf(use.module)));
}

/** Whether a comment on the line, or the last one above it, calls it wrong or old. @param {Unit} unit @param {number} line */
function isDisowned(unit, line) {
  const lines = unit.source.split("\n").slice(0, line);
  const comments = [lines.at(-1)?.split("//")[1], lines.filter((text) => text.trimStart().startsWith("//")).at(-1)];
  const said = ` ${comments.join(" ").toLowerCase().replace(/[:(),.]/g, " ")} `;
  const occurs = (/** @type {string} */ word) => said.includes(word.endsWith("*") ? ` ${word.slice(0, -1)}` : /^[a-z]/.test(word) ? ` ${word} ` : word);
  return unit.is_script ? /\btry\b/.test(lines.slice(-4).join("")) : request.disowns?.some(occurs);
}

/** @param {Unit[]} units */
async function check(units) {
  const [faults, checked, bindings] = [/** @type {object[]} */ ([]), new Set(), once(() => new Map())];
  for (const [index, unit] of units.entries()) {
    for (const { line, module, name } of usesOf(unit, bindings(unit.file))) {
      const [isThere, hasModule] = [await has(module, name), await has(module)];
      if (isThere) checked.add(index);
      if (isThere !== false || (name && !hasModule) || isDisowned(unit, line)) continue;
      const others = (await load(module))?.flatMap((value) => Object.keys(value)) ?? [];
      faults.push({ unit: index, line, name: name ? `${module}.${name}` : module, package: packageOf(module), among: others.slice(0, 2000) });
    }
  }
  return { faults, checked: [...checked] };
}

/** `a/b.c` is the name `c` of a module, unless the whole is a package. @param {string} dotted */
function probe(dotted) {
  const [, module, name] = /^(.*)\.([\w$]+)$/.exec(dotted) ?? [];
  return module && request.packages.includes(packageOf(module)) ? has(module, name) : has(dotted);
}

async function main() {
  // Packages print as they load, and the answer must stand alone.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  process.on("uncaughtException", (error) => console.error(error));
  const probes = request.probes && (await Promise.all(request.probes.map(([name]) => probe(name))));
  fs.writeFileSync(1, JSON.stringify(probes ? { probes } : await check(request.units ?? [])));
}

// A package's timers may never end.
main().then(
  () => process.exit(0),
  (error) => (console.error(error), process.exit(1)),
);
