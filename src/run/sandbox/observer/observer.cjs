// Watches a Node script from inside: the lines that run, what it reads, what it looks for in vain, and its errors.
// At exit it appends one line of JSON to the run's notes.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const SKILL = `${process.env.SKILLPULSE_SKILL}/`;
const HOME = `${process.env.HOME}/`;
const NOTES = process.env.SKILLPULSE_NOTES ?? "";
const MOST_NOTED = 200;
const MOST_ERRORS = 30;
const { appendFileSync, existsSync, mkdirSync, readFileSync } = fs;

/** @typedef {Record<string, unknown>} Note */
/** @typedef {(method: string, parameters?: object) => any} Ask */

const seen = {
  /** @type {Set<string>} */ read: new Set(),
  /** @type {Set<string>} */ written: new Set(),
  /** @type {Set<string>} */ absent: new Set(),
  /** @type {Set<string>} */ listed: new Set(),
  /** @type {Set<string>} */ programs: new Set(),
  /** @type {Set<string>} */ used: new Set(),
  /** @type {Set<string>} */ urls: new Set(),
  /** @type {Note[]} */ lacks: [],
  /** @type {Map<unknown, Note>} */ errors: new Map(),
  /** @type {{text: string, value: unknown}[]} */ parsed: [],
  /** @type {string | undefined} */ rejection: undefined,
  isBusy: false,
};

/** @param {string} file */
const isOwn = (file) => file.startsWith(SKILL) && !file.includes("/node_modules/");
/** @param {unknown} file */
const absolute = (file) => (file instanceof URL ? fileURLToPath(file) : typeof file === "string" ? path.resolve(file) : "");
/** @param {string} file */
const short = (file) =>
  `${file}/`.startsWith(SKILL) ? file.slice(SKILL.length) : `${file}/`.startsWith(HOME) ? `~/${file.slice(HOME.length)}` : file;

/** A fault of ours must never become the script's. @param {() => void} action */
function carefully(action) {
  if (seen.isBusy) return;
  seen.isBusy = true;
  try {
    action();
  } catch {
    // What was not noted counts as not seen.
  }
  seen.isBusy = false;
}

/** Tells `noting` of each call of these functions. @param {any} owner @param {string} names @param {(...all: any[]) => void} noting */
function watch(owner, names, noting) {
  for (const name of names.split(" ").filter((name) => owner[name])) {
    owner[name] = new Proxy(owner[name], {
      apply(real, self, all) {
        carefully(() => noting(...all));
        return Reflect.apply(real, self, all);
      },
    });
  }
}

/** @param {Set<string>} set @param {unknown} given */
function notePath(set, given) {
  const file = absolute(given);
  const isCode = /\/node_modules\/|^\/(usr|etc|proc|env)\/|\/tsx-/.test(file) || /node:internal\/modules/.test(caller());
  if (file && !isCode && set.size < MOST_NOTED) set.add(file);
}

/** Notes a path outside the case's own folders, on which its result may rest. @param {unknown} given */
function use(given) {
  const file = absolute(given);
  const isInside = [SKILL, HOME, `${process.env.TMPDIR}/`].some((own) => `${file}/`.startsWith(own)) || file.includes("/node_modules");
  if (file && !isInside && seen.used.size < MOST_NOTED) seen.used.add(file);
}

const caller = () => new Error().stack?.split("\n").filter((line) => !line.includes(__filename))[1] ?? "";

/** @param {string} command @param {unknown} words */
function started(command, words) {
  [...command.split(" "), ...(Array.isArray(words) ? words : [])].filter((word) => String(word).includes("/")).forEach(use);
  const name = command.trim().split(/\s/)[0];
  seen.programs.add(path.basename(name));
  const isFound = (process.env.PATH ?? "").split(":").some((folder) => existsSync(path.join(folder, name)));
  if (/^[\w.+-]+$/.test(name) && !/^(cd|command|type|export|exit|set)$/.test(name) && !isFound) seen.lacks.push({ kind: "program", name });
}

function watchTheWorld() {
  /** @param {unknown} file */
  const reading = (file) => seen.written.has(absolute(file)) || notePath(existsSync(absolute(file)) ? seen.read : seen.absent, file);
  for (const owner of [fs, fs.promises]) {
    watch(owner, "readFile readFileSync createReadStream", reading);
    watch(owner, "readFile readFileSync createReadStream open openSync existsSync stat statSync access accessSync readdir readdirSync", use);
    watch(owner, "writeFile writeFileSync createWriteStream", (file) => notePath(seen.written, file));
    watch(owner, "existsSync stat statSync access accessSync", (file) => existsSync(absolute(file)) || notePath(seen.absent, file));
    watch(owner, "readdir readdirSync opendir opendirSync", (folder) => notePath(seen.listed, folder));
  }
  watch(require("node:child_process"), "spawn spawnSync execSync execFileSync", started);
  JSON.parse = new Proxy(JSON.parse, {
    apply(real, self, all) {
      const value = Reflect.apply(real, self, all);
      if (seen.parsed.length < MOST_NOTED) seen.parsed.push({ text: String(all[0]), value });
      return value;
    },
  });
  require("node:diagnostics_channel").subscribe("undici:request:create", (/** @type {any} */ { request }) => {
    seen.urls.add(`${request.origin}${request.path}`);
  });
  require("node:module").syncBuiltinESMExports();
}

/** Where a text that was parsed came from. @param {string} text */
function sourceOf(text) {
  const file = [...seen.read].reverse().find((file) => readFileSync(file, "utf8").includes(text.slice(0, 200)));
  if (process.argv.includes(text)) return { kind: "argument", value: text };
  if (file) return { kind: "file", path: short(file) };
  if (seen.urls.size) return { kind: "reply", url: [...seen.urls].pop() };
  return seen.programs.size ? { kind: "program", name: [...seen.programs].pop() } : { kind: "stdin" };
}

/** The input and the place in it that hold a value. @param {unknown} wanted */
function originOf(wanted) {
  for (const { text, value } of seen.parsed) {
    /** @type {[string[], unknown][]} */
    const pending = [[[], value]];
    for (const [place, part] of pending) {
      if (part === wanted) return { input: sourceOf(text), place };
      if (typeof part !== "object" || part === null || pending.length > 50_000) continue;
      for (const [key, item] of Object.entries(part)) pending.push([[...place, Array.isArray(part) ? "[]" : key], item]);
    }
  }
  return undefined;
}

/** Whether the script's own code made an error, or an input did. @param {Error} error @param {string} source @param {(code: string) => any} valueOf */
function explain(error, source, valueOf) {
  const { message } = error;
  if (error instanceof ReferenceError || /^Assignment to constant/.test(message)) return { is_own: true };
  const member = /^Cannot read properties of undefined \(reading '([\w$]+)'\)/.exec(message)?.[1];
  const chain = /^([\w$.]+) is not iterable/.exec(message)?.[1] ?? new RegExp(`([\\w$.]+)\\.${member}\\b`).exec(source)?.[1];
  const [, owner, key] = /^(.+)\.([\w$]+)$/.exec(chain ?? "") ?? [];
  const origin = owner && originOf(valueOf(owner));
  if (origin) return { lack: { kind: "key", key, ...origin } };
  const [, receiver, method] = /^([\w$.]+)\.([\w$]+) is not a function/.exec(message) ?? [];
  const value = receiver ? valueOf(receiver) : undefined;
  if (value === undefined || value === null) return {};
  const given = originOf(value);
  if (given) return { lack: { kind: "type", wanted: method in [] ? "list" : method in String.prototype ? "text" : "number", ...given } };
  // A method that no built-in kind has may be one of a newer Node, or of another release of a package.
  const isKnown = [Array, String, Map, Set, Number].some((kind) => method in kind.prototype);
  const isOwnKind = value instanceof Set || value instanceof Map || Array.isArray(value) || !seen.parsed.length;
  const isBuiltIn = [Array, String, Map, Set, Number].includes(value.constructor);
  return { is_own: isKnown && isBuiltIn && isOwnKind && !/^(toSorted|toReversed|toSpliced|with)$/.test(method) };
}

/** @param {unknown} error @param {boolean} isUncaught */
function noteError(error, isUncaught) {
  if (!(error instanceof Error)) return undefined;
  const places = String(error.stack).matchAll(/(?:^|\(|at )(?:file:\/\/)?(\/[^\n():]+):(\d+)(?::\d+)?\)?$/gm);
  const frames = [...places].filter(([, file]) => file !== __filename).map(([, file, line]) => [decodeURI(file), Number(line)]);
  const code = "code" in error && /^ERR_/.test(String(error.code)) ? ` [${error.code}]` : "";
  // `parseArgs` refuses a command by throwing.
  if (code.includes("ERR_PARSE_ARGS")) return void (seen.rejection = error.message);
  const record = { ...seen.errors.get(error), kind: error.name + code, message: error.message.slice(0, 500), frames, is_uncaught: isUncaught };
  seen.errors.set(error, record);
  return record;
}

/** The debugger stops where an error is thrown, whether or not the script then catches it. @param {import("node:inspector").Session} session @param {Ask} ask */
function watchErrors(session, ask) {
  /** @type {unknown} */
  let handed;
  Object.defineProperty(globalThis, Symbol.for("skillpulse"), { value: (/** @type {unknown} */ value) => (handed = value) });
  const hand = 'globalThis[Symbol.for("skillpulse")]';
  let stops = 0;
  session.on("Debugger.paused", ({ params }) => {
    carefully(() => {
      const { className, objectId } = /** @type {any} */ (params.data ?? {});
      if (++stops > 20 * MOST_ERRORS || seen.errors.size > MOST_ERRORS) ask("Debugger.setPauseOnExceptions", { state: "none" });
      if (!/^(Type|Reference)Error$/.test(className)) return;
      ask("Runtime.callFunctionOn", { objectId, functionDeclaration: `function () { ${hand}(this); }` });
      const error = /** @type {Error} */ (handed);
      const record = seen.errors.has(error) ? undefined : noteError(error, false);
      const [file, line] = record?.frames[0] ?? [];
      if (!record || !isOwn(String(file))) return;
      const source = readFileSync(file, "utf8").split("\n")[Number(line) - 1];
      /** @param {string} code */
      const valueOf = (code) => {
        handed = undefined;
        ask("Debugger.evaluateOnCallFrame", { callFrameId: params.callFrames[0].callFrameId, expression: `${hand}(${code})`, silent: true });
        return handed;
      };
      Object.assign(record, /\bthrow\b/.test(source) ? { is_deliberate: true } : explain(error, source, valueOf));
    });
    ask("Debugger.resume");
  });
  ask("Debugger.enable");
  ask("Debugger.setPauseOnExceptions", { state: "all" });
  process.on("uncaughtExceptionMonitor", (error) => carefully(() => noteError(error, true)));
}

/** V8 counts by ranges of characters, the inner ones last. Compiled TypeScript has other lines than its source. @param {Ask} ask */
function linesRun(ask) {
  /** @type {Record<string, {run: number[], of: number}>} */
  const lines = {};
  for (const { url, functions } of ask("Profiler.takePreciseCoverage").result) {
    const file = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (file.startsWith("/") && file !== __filename) use(file);
    if (!isOwn(file) || /\.[cm]?ts$/.test(file)) continue;
    const source = readFileSync(file, "utf8");
    const hasRun = new Uint8Array(source.length);
    for (const range of functions.flatMap((/** @type {any} */ { ranges }) => ranges)) hasRun.fill(range.count ? 1 : 0, range.startOffset, range.endOffset);
    const entry = (lines[short(file)] = { run: /** @type {number[]} */ ([]), of: 0 });
    let offset = 0;
    for (const [index, line] of source.split("\n").entries()) {
      if (/^\s*[^\s/*#})\]]/.test(line)) {
        entry.of += 1;
        if (hasRun[offset + line.search(/\S/)]) entry.run.push(index + 1);
      }
      offset += line.length + 1;
    }
  }
  return lines;
}

/** @param {Ask} ask */
function finish(ask) {
  const used = [...seen.read, ...seen.written];
  const unused = [...seen.listed].filter((folder) => !used.some((file) => file.startsWith(`${folder}/`)));
  const notes = {
    language: "node",
    errors: [...seen.errors.values()],
    lacks: [
      ...seen.lacks.slice(0, MOST_NOTED),
      ...[...seen.absent].filter((file) => !existsSync(file)).map((file) => ({ kind: "file", path: short(file) })),
      ...unused.slice(0, 20).map((folder) => ({ kind: "entries", folder: short(folder), pattern: null })),
    ],
    read: [...seen.read].map(short),
    listed: [...seen.listed].map(short),
    has_parsed: seen.parsed.length > 0,
    rejection: seen.rejection,
    programs: [...seen.programs],
    urls: [...seen.urls],
    lines: linesRun(ask),
    used: [...seen.used],
    variables: ["*"],
  };
  mkdirSync(path.dirname(NOTES), { recursive: true });
  appendFileSync(NOTES, `${JSON.stringify(notes)}\n`);
}

// npm and other tools are Node programs too, and are left alone.
if (NOTES && isOwn(absolute(process.argv[1])) && !process.versions.bun && require("node:worker_threads").isMainThread) {
  carefully(() => {
    const session = new (require("node:inspector").Session)();
    session.connect();
    /** A session in the script's own thread answers at once. @type {Ask} */
    const ask = (method, parameters = {}) => {
      let answer;
      session.post(method, parameters, (_, result) => (answer = result));
      return answer;
    };
    ask("Profiler.enable");
    ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
    watchErrors(session, ask);
    watchTheWorld();
    process.on("exit", () => carefully(() => finish(ask)));
  });
}
