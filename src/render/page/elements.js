// Builds elements. A string only ever becomes a text node, so nothing of a skill's can become markup.
"use strict";

/** @typedef {import("./report").Report} ScanReport */
/** @typedef {import("./report").SkillReport} Skill */
/** @typedef {import("./report").CaseResult} Case */
/** @typedef {import("./report").Finding} Finding */
/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {import("./report").ProofCounts} ProofCounts */
/** @typedef {{counts: ProofCounts | null, brief: string, full?: string, reviewed?: string, cap?: string, against: (string | null)[]}} Beside */
/** @typedef {{remedy: string, size: string, skills: string, items: {skill: string, name: string, case: string | null, reason: string | null}[]}} Gap */
/**
 * @typedef {object} Summary
 * @property {Gap[]} gaps
 * @property {string[]} proof
 * @property {string | null} legend
 * @property {string | null} plugins
 * @property {string} why_no_score
 * @property {Beside[]} skills
 * @property {[string, string][]} agent
 * @property {string} agent_flags
 * @property {string} folder
 * @property {string} flags
 */

/** @type {(id: string) => any} */
const embedded = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/** @type {ScanReport} */
const report = embedded("report");
/** @type {Summary} */
const summary = embedded("summary");
const skillsByPath = new Map(report.skills.map((skill) => [skill.path, skill]));
const DIMENSIONS = /** @type {const} */ (["files", "metadata", "consistency", "context", "execution", "output"]);
const PLUGIN = "plugin:";
const VERDICTS = ["fatal", "degraded", "unverified", "healthy"];

/** Empty for English.
 * @type {Map<string, string>} */
const catalogue = new Map(Object.entries(embedded("catalogue") ?? {}));

/** Marks a text for translation. A translation may name the values by their numbers.
 * @type {(parts: TemplateStringsArray, ...values: unknown[]) => string} */
const t = (parts, ...values) => {
  const [english, rest] = [parts.join("{}"), [...values]];
  return (catalogue.get(english) ?? english).replace(/\{(\d*)\}/g, (_, at) => String(at ? values[Number(at)] : rest.shift()));
};

/** One of the report's own terms, such as a verdict.
 * @type {(term: string) => string} */
const word = (term) => catalogue.get(term) ?? term;

/** @type {<T extends Element>(element: T, attributes: Attributes, children: Child[]) => T} */
const fill = (element, attributes, children) => {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) {
    if (child || child === 0) element.append(typeof child === "number" ? String(child) : child);
  }
  return element;
};

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes, ...children: Child[]) => HTMLElementTagNameMap[K]} */
const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => Element} */
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(kind: string, label?: string) => HTMLElement} */
const badge = (kind, label = word(kind)) => make("span", { class: `badge ${kind}` }, label);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
const card = (title, ...children) => make("section", { class: "card" }, make("h2", {}, title), ...children);

/** @type {(text: string) => HTMLElement} */
const remark = (text) => make("p", { class: "soft" }, text);

/** A message, with what it quotes in backticks set as code.
 * @type {(text: string) => HTMLElement} */
const prose = (text) =>
  make("span", {}, ...text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? make("code", {}, part) : part)));

/** @type {(headings: Child[], rows: Child[][]) => HTMLElement} */
const table = (headings, rows) => {
  /** @type {(tag: "th" | "td", cells: Child[]) => HTMLElement} */
  const row = (tag, cells) =>
    make("tr", {}, ...cells.map((cell) => (cell instanceof HTMLTableCellElement ? cell : make(tag, {}, cell))));
  const body = make("tbody");
  for (const cells of rows) body.append(row("td", cells));
  return make("div", { class: "scroll", tabindex: 0 }, make("table", {}, make("thead", {}, row("th", headings)), body));
};

/** @type {(...children: Child[]) => HTMLElement} */
const wide = (...children) => make("td", { class: "wide" }, ...children);

/** The pairs that have a value.
 * @type {(pairs: [string, Child][]) => HTMLElement} */
const facts = (pairs) =>
  make("dl", {}, ...pairs.flatMap(([name, value]) => (value ? [make("dt", {}, name), make("dd", {}, value)] : [])));

/** @type {(...parts: string[]) => string} */
const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** @type {(path: string, ...deeper: string[]) => HTMLElement} */
const skillLink = (path, ...deeper) =>
  make("a", { href: address("skill", path, ...deeper) }, path === "." ? skillsByPath.get(path)?.name : path);

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => t`${count.toLocaleString("en")} ${catalogue.get(noun) ?? noun + (count === 1 ? "" : "s")}`;

/** @type {(share: number) => string} */
const percent = (share) => `${Math.round(share * 100)}%`;

/** @type {(value: number | null | undefined) => HTMLElement} */
const heat = (value) => {
  if (value == null) return make("td", { class: "heat soft", title: t`Not measured, or does not apply` }, "–");
  const tone = value === 100 ? "healthy" : value >= 60 ? "degraded" : "fatal";
  return make("td", { class: `heat ${tone}`, style: `--heat:${value === 100 ? 10 : 18 + (100 - value) / 4}%` }, value);
};

/** @type {(text: string) => HTMLElement} */
const block = (text) => make("pre", { tabindex: 0 }, text);

/** A command, with a button that copies it.
 * @type {(command: string) => HTMLElement} */
const copyable = (command) => {
  const [code, button] = [make("code", {}, command), make("button", { "aria-live": "polite" }, t`Copy`)];
  button.onclick = async () => {
    getSelection()?.selectAllChildren(code);
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    const isCopied = (await navigator.clipboard?.writeText(command).then(() => true, () => false)) || document.execCommand("copy");
    button.textContent = isCopied ? t`Copied` : t`Press Ctrl-C`;
  };
  return make("div", { class: "command" }, code, button);
};

/** Each distinct key with its count, the commonest first.
 * @type {(keys: string[]) => [string, number][]} */
const tally = (keys) => {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
};
