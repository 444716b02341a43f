// One case: each of its runs with its inputs and its output, and the command that repeats it.
"use strict";

/** @typedef {import("./report").Run} Run */

/** @type {{logs: Record<string, string>, answers: Record<string, Record<string, [string, string][]>>, proofs: Record<string, [string, string][][]>} | undefined} */
let evidenceRead;
const evidence = () => evidenceRead ?? /** @type {NonNullable<typeof evidenceRead>} */ (evidenceRead = embedded("evidence"));

/** @type {(skill: Skill, id: string) => Child} */
const answers = (skill, id) => {
  const found = new Map(Object.entries(new Map(Object.entries(evidence().answers)).get(skill.path) ?? {})).get(id);
  return found && facts(found.map(([question, answer]) => [question, prose(answer)]));
};

/** @type {(skill: Skill, target: string) => Child[]} */
const decisions = (skill, target) =>
  (skill.reviewed?.decisions ?? [])
    .filter((decision) => decision.target === target)
    .map((decision) => make("p", {}, badge("note", decision.lapsed ? t`${word(decision.ruling)}, but the lines have changed since` : word(decision.ruling)), ` ${decision.reason}`));

/** A web server names no encoding for a text file, and a browser then garbles all but ASCII. So the page fetches it itself.
 * @type {(label: string, path: string) => HTMLElement} */
const rawLink = (label, path) => {
  const isServed = location.protocol !== "file:" && path.endsWith(".txt");
  return make("p", { class: "soft" }, `${label} · `, make("a", { href: isServed ? address("log", path) : `./${path}` }, t`raw file`));
};

/** @param {string} path */
function logPage(path = "") {
  const text = fill(block("…"), { class: "whole" }, []);
  const missing = t`This log is not in the report folder.`;
  if (!/^logs(\/[\w-][\w.-]*)+$/.test(path)) return [make("h1", {}, missing)];
  fetch(`./${path}`)
    .then((reply) => (reply.ok ? reply.text() : missing), () => missing)
    .then((content) => text.replaceChildren(content));
  return [make("h1", {}, t`Raw log`), make("p", {}, make("a", { href: `./${path}`, download: "" }, path)), text];
}

/** An SVG inside an `img` runs no script and loads nothing.
 * @type {(text: string, name: string) => Child} */
const drawing = (text, name) => {
  const svg = /<svg[\s>][^]*<\/svg>/.exec(text)?.[0];
  const whole = svg && (svg.includes("xmlns=") ? svg : svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"'));
  const picture = whole && make("img", { src: `data:image/svg+xml,${encodeURIComponent(whole)}`, alt: name });
  if (picture) picture.onerror = () => picture.remove();
  return picture;
};

/** @type {(label: string, path: string) => Child[]} */
const logView = (label, path) => {
  const text = evidence().logs[path];
  if (!path.endsWith(".txt")) return [rawLink(label, path), make("img", { src: `./${path}`, alt: label })];
  return text ? [rawLink(label, path), block(text), drawing(text, label)] : [];
};

const LINKED_ONLY = ["[request]", "[events]"];

/** @type {(label: string, run: Run, like?: Run) => HTMLElement} */
const runView = (label, run, like) => {
  const ending = run.exit_code == null ? t`stopped (${word(run.ending)} ${run.signal ?? ""})` : t`exit code ${run.exit_code}`;
  const talk = run.conversation;
  const result = talk && t`${word(talk.passed == null ? "not scored" : talk.passed ? "passed" : "failed")}, ${talk.usage.input_tokens + talk.usage.output_tokens} tokens`;
  const heading = `${label}: ${result ?? ending}, ${run.seconds.toFixed(2)} s`;
  const { logs } = evidence();
  if (like && !talk && logs[like.stdout] === logs[run.stdout] && logs[like.stderr] === logs[run.stderr]) {
    return remark(t`${heading}, with the same output as run 1`);
  }
  const requests = run.requests?.map((request) => `${request.method} ${request.url} → ${request.status ?? word("no answer")} ${request.body ?? ""}`);
  return make(
    "div",
    {},
    make("h3", {}, heading),
    block(`${talk ? ">" : "$"} ${run.command}`),
    talk?.reason && make("p", {}, prose(talk.reason)),
    ...(talk?.points ?? []).map(({ text, passed, evidence }) =>
      make("p", {}, passed ? badge("passed", t`met`) : badge("skill", t`not met`), ` ${text} `, make("span", { class: "soft" }, evidence)),
    ),
    ...logView(talk ? t`Answer` : t`Output on stdout`, run.stdout),
    ...logView(t`Output on stderr`, run.stderr),
    ...Object.entries(run.kept_files ?? {}).flatMap(([name, path = ""]) => (LINKED_ONLY.includes(name) ? [rawLink(name, path)] : logView(name, path))),
    ...Object.entries(run.inputs ?? {}).flatMap(([name, path = ""]) => logView(name === "[stdin]" ? t`Input on stdin` : t`Input file ${name}`, path)),
    facts([
      [t`Files written`, run.files?.join(", ")],
      [t`Connections blocked`, run.blocked_hosts?.join(", ")],
      [t`Denied by the sandbox`, run.denied?.join(", ")],
      [t`Requests`, requests && block(requests.join("\n"))],
    ]),
  );
};

/** @type {(text: string) => string} */
const shellWord = (text) => (/^[\w./:=+@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Where the page is, if it was opened from a disk; it may have moved since the scan. */
const reportFolder = location.protocol === "file:" ? decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "") : summary.folder;

/** @type {(skill: Skill, one: Case) => string} */
const reproCommand = (skill, one) => {
  const flags = `--report ${shellWord(reportFolder)}${summary.flags}${one.prompt ? summary.agent_flags : ""}`;
  const names = [skill.path, one.id].map(shellWord).join(" ");
  return /(^| )'?-/.test(names) ? `skillpulse repro ${flags} -- ${names}` : `skillpulse repro ${names} ${flags}`;
};

/** @type {(skill: Skill, one: Case) => Child[]} */
const caseBody = (skill, one) => {
  const runs = [
    ...(one.setup ?? []).map((run) => runView(t`Earlier step`, run)),
    ...one.runs.map((run, index) => runView(t`Run ${index + 1}`, run, index ? one.runs[0] : undefined)),
  ];
  const controls = one.control_runs?.map((control) => runView(t`For comparison, ${control.change} (${word(control.passed ? "passed" : "failed")})`, control.run));
  const inherited = make("details", {}, make("summary", {}, t`Those passed on from the scanning machine`), report.settings.inherited_variables?.join(", "));
  return [
    facts([
      [t`Crashed at`, one.crash_site && make("span", {}, `${one.crash_site.file}:${one.crash_site.line}`, block(one.crash_site.source))],
      [t`Made up by skillpulse`, one.made_up && prose(one.made_up.join("; "))],
      [t`Run it again`, copyable(reproCommand(skill, one))],
    ]),
    make("div", { class: "columns" }, make("div", {}, ...(runs.length ? runs : [block(`${one.prompt ? ">" : "$"} ${one.command}`)])), controls && make("div", {}, ...controls)),
    facts([
      ...caseProof(skill, one),
      [t`Kind of case`, `${word(one.tier)}, ${word(one.origin)}`],
      [t`Defined at`, one.file && `${one.file}:${one.line}`],
      [t`Result reused from`, one.cached && t`an earlier scan of the same files`],
      [t`Folder`, one.runs[0]?.folder],
      [t`Variables`, one.runs.length > 0 && make("div", {}, one.variables?.join(", "), inherited)],
      [t`Variables not set`, one.unset_variables?.join(", ")],
      [t`Folders of this machine that it could read`, one.host_folders?.map((folder) => `${folder.path} (${folder.variable})`).join(", ")],
      [t`Packages`, Object.entries(one.installed ?? {}).map((pair) => pair.join(" ")).join(", ")],
      [t`Output`, one.output && prose([t`scored ${one.output.score} under the ${one.output.profile} profile`, ...one.output.problems].join("; "))],
      [t`Notes`, one.notes?.join("; ")],
      [t`Link`, make("a", { href: address("skill", skill.path, "case", one.id) }, t`to this case`)],
    ]),
    answers(skill, one.id),
    ...decisions(skill, one.id),
  ];
};

/** @type {(skill: Skill, one: Case, isChosen: boolean, isOpen: boolean) => HTMLElement} */
const caseView = (skill, one, isChosen, isOpen) => {
  const kind = one.blame ?? one.outcome;
  const label = one.blame ? `${word(one.outcome)}: ${BLAMES[kind]}` : BLAMES[kind];
  const heading = [badge(kind, label), make("b", {}, one.id), ...passLimits(one), one.evidence && make("span", { class: "why" }, prose(one.evidence))];
  return fill(foldable(one.id, heading, () => caseBody(skill, one), isChosen || isOpen), isChosen ? { class: "entry chosen" } : {}, []);
};
