// One skill: the arithmetic of its score, its findings, and each run of its cases.
"use strict";

/** @typedef {import("./report").Run} Run */
/** @typedef {{question: string, answer: string}} Answer */

/** @type {{logs: Record<string, string>, answers: Record<string, Record<string, Answer[]>>, proofs: Record<string, [string, string][][]>} | undefined} */
let evidenceRead;
const evidence = () => evidenceRead ?? /** @type {NonNullable<typeof evidenceRead>} */ (evidenceRead = embedded("evidence"));

/** @type {(skill: Skill, id: string) => Child} */
const answers = (skill, id) => {
  const found = new Map(Object.entries(new Map(Object.entries(evidence().answers)).get(skill.path) ?? {})).get(id);
  return found && facts(found.map(({ question, answer }) => [question, prose(answer)]));
};

/** @type {(skill: Skill, target: string) => Child[]} */
const decisions = (skill, target) =>
  (skill.reviewed?.decisions ?? [])
    .filter((decision) => decision.target === target)
    .map((decision) => make("p", {}, badge("note", decision.ruling + (decision.lapsed ? ", lapsed" : "")), ` ${decision.reason}`));

/** @type {(text: string) => HTMLElement} */
const block = (text) => make("pre", { tabindex: 0 }, text);

/** @type {(label: string, path: string) => HTMLElement} */
const rawLink = (label, path) => make("p", { class: "soft" }, `${label} · `, make("a", { href: `./${path}` }, "raw file"));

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
  const ending = run.exit_code == null ? `stopped (${run.ending} ${run.signal ?? ""})` : `exit ${run.exit_code}`;
  const talk = run.conversation;
  const standing = talk && `${talk.passed == null ? "not scored" : talk.passed ? "passed" : "failed"}, ${talk.usage.input_tokens + talk.usage.output_tokens} tokens`;
  const heading = `${label}: ${standing ?? ending}, ${run.seconds.toFixed(2)} s`;
  const { logs } = evidence();
  if (like && !talk && logs[like.stdout] === logs[run.stdout] && logs[like.stderr] === logs[run.stderr]) {
    return remark(`${heading}, the same output`);
  }
  const requests = run.requests?.map((request) => `${request.method} ${request.url} → ${request.status ?? "no answer"} ${request.body ?? ""}`);
  return make(
    "div",
    {},
    make("h3", {}, heading),
    block(`${talk ? ">" : "$"} ${run.command}`),
    talk?.reason && make("p", {}, prose(talk.reason)),
    ...(talk?.points ?? []).map(({ text, passed, evidence }) =>
      make("p", {}, passed ? badge("passed", "met") : badge("skill", "unmet"), ` ${text} `, make("span", { class: "soft" }, evidence)),
    ),
    ...logView(talk ? "answer" : "stdout", run.stdout),
    ...logView("stderr", run.stderr),
    ...Object.entries(run.kept_files ?? {}).flatMap(([name, path = ""]) => (LINKED_ONLY.includes(name) ? [rawLink(name, path)] : logView(name, path))),
    facts([
      ["Wrote", run.files?.join(", ")],
      ["Blocked", run.blocked_hosts?.join(", ")],
      ["Denied", run.denied?.join(", ")],
      ["Requests", requests && block(requests.join("\n"))],
    ]),
  );
};

/** @type {(word: string) => string} */
const shellWord = (word) => (/^[\w./:=+@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @type {(skill: Skill, one: Case) => Child[]} */
const caseBody = (skill, one) => {
  const runs = [
    ...(one.setup ?? []).map((run) => runView("Earlier step", run)),
    ...one.runs.map((run, index) => runView(`Run ${index + 1}`, run, index ? one.runs[0] : undefined)),
  ];
  const controls = one.control_runs?.map((control) => runView(`Control, ${control.change}, ${control.passed ? "passed" : "failed"}`, control.run));
  const inherited = make("details", {}, make("summary", {}, "those of the host"), report.settings.inherited_variables?.join(", "));
  return [
    make("div", { class: "columns" }, make("div", {}, ...(runs.length ? runs : [block(`${one.prompt ? ">" : "$"} ${one.command}`)])), controls && make("div", {}, ...controls)),
    facts([
      ...caseProof(skill, one),
      ["Crashed at", one.crash_site && make("span", {}, `${one.crash_site.file}:${one.crash_site.line}`, block(one.crash_site.source))],
      ["Case", `${one.tier}, ${one.origin}${one.file ? `, at ${one.file}:${one.line}` : ""}${one.cached ? ", reused from an earlier scan" : ""}`],
      ["Folder", one.runs[0]?.folder],
      ["Variables", one.runs.length > 0 && make("div", {}, one.variables?.join(", "), inherited)],
      ["Unset", one.unset_variables?.join(", ")],
      ["Host folders", one.host_folders?.map((folder) => `${folder.path} (${folder.variable})`).join(", ")],
      ["Packages", Object.entries(one.installed ?? {}).map((pair) => pair.join(" ")).join(", ")],
      ["Supplied", one.made_up && prose(one.made_up.join("; "))],
      ["Output", one.output && prose([`${one.output.score} by the ${one.output.profile} profile`, ...one.output.problems].join("; "))],
      ["Notes", one.notes?.join("; ")],
      ["Run it again", make("code", {}, `skillpulse repro ${shellWord(skill.path)} ${shellWord(one.id)}${one.prompt ? summary.agent_flags : ""}`)],
      ["Link", make("a", { href: address("skill", skill.path, "case", one.id) }, "to this case")],
    ]),
    answers(skill, one.id),
    ...decisions(skill, one.id),
  ];
};

/** @type {(skill: Skill, one: Case, isChosen: boolean, isOpen: boolean) => HTMLElement} */
const caseView = (skill, one, isChosen, isOpen) => {
  const kind = one.blame ?? one.outcome;
  const label = one.blame ? `${one.outcome}: ${BLAMES[kind]}` : BLAMES[kind];
  const heading = make("summary", {}, badge(kind, label), make("b", {}, one.id), ...passLimits(one), one.evidence && make("span", { class: "why" }, prose(one.evidence)));
  const details = make("details", { class: isChosen ? "entry chosen" : "entry" }, heading);
  const fillOnce = () => details.children.length === 1 && fill(details, {}, caseBody(skill, one));
  details.ontoggle = fillOnce;
  details.open = isChosen || isOpen;
  if (details.open) fillOnce();
  return details;
};

/** @type {(skill: Skill, finding: Finding, isChosen: boolean) => HTMLElement} */
const findingView = (skill, finding, isChosen) => {
  const rule = report.rules[finding.rule];
  const place = make("a", { href: address("skill", skill.path, "finding", finding.fingerprint) }, `${finding.file}:${finding.line}`);
  return make(
    "div",
    { class: isChosen ? "entry chosen" : "entry" },
    make("p", {}, badge(finding.severity, `${finding.severity}: ${finding.rule}`), " ", prose(finding.message), " · ", place),
    finding.source && block(finding.source),
    make("p", { class: "soft" }, prose(`${rule?.why} ${finding.remedy ?? rule?.remedy}`)),
    ...decisions(skill, finding.fingerprint),
  );
};

/** @param {Skill} skill */
function arithmetic(skill) {
  const weights = report.settings.weights;
  const rows = DIMENSIONS.map((name) => {
    const lost = skill.deductions
      .filter((deduction) => deduction.dimension === name)
      .map(({ points, reason, finding, case: id }) => {
        const target = finding ? ["finding", finding] : id && ["case", id];
        const why = target ? make("a", { href: address("skill", skill.path, ...target) }, reason) : prose(reason);
        return make("div", {}, `${points > 0 ? "−" : "+"}${Math.abs(points)} `, why);
      });
    return [name, weights[name], dimensionCell(skill, name), make("div", {}, ...lost)];
  });
  const measured = DIMENSIONS.filter((name) => skill.dimensions[name] != null);
  const terms = measured.map((name) => `${skill.dimensions[name]}×${weights[name]}`).join(" + ");
  const whole = measured.reduce((sum, name) => sum + (weights[name] ?? 0), 0);
  const reasons = new Map([
    ["fatal", "A core dimension is under 20, which makes the score 0."],
    ["unverified", summary.why_no_score],
  ]);
  const sum = reasons.get(skill.verdict) ?? `(${terms}) ÷ ${whole} = ${skill.uncapped_score ?? skill.score}`;
  const { cap } = beside(skill);
  return card("Score", table(["Dimension", "Weight", "Value", "Deductions"], rows), skill.score != null && remark(sum), cap && remark(`Cap: ${cap}.`));
}

/** @param {Skill} skill */
function hostsCard(skill) {
  const rows = report.settings.hosts.map(({ host, version, source }) => [
    host,
    make("span", { class: "soft" }, source && source !== "runs" ? `${version}, from ${source}` : version),
    badge(skill.hosts[host] ?? "unknown"),
    prose(skill.dropped_because?.[host] ?? ""),
  ]);
  const { description, body, references } = skill.tokens;
  const cost = remark(`About ${description} tokens to list, ${body} to load, and ${references} in references.`);
  return card("Hosts", table(["Host", "As of", "Status", ""], rows), cost);
}

/**
 * @param {string} path
 * @param {string} [kind] "case" or "finding"
 * @param {string} [id]
 */
function skillPage(path, kind, id) {
  const skill = skillsByPath.get(path);
  if (!skill && path.startsWith(PLUGIN)) return pluginPage(path.slice(PLUGIN.length), kind, id);
  if (!skill) return [make("h1", {}, "No such skill"), remark(`This report has no skill at ${path}.`)];
  /** @type {(one: Case) => number} */
  const urgency = (one) => (one.blame === "skill" ? 0 : one.outcome === "passed" ? 4 : 2) + Number(one.tier !== "core");
  const cases = skill.cases.toSorted((a, b) => urgency(a) - urgency(b));
  const caseViews = cases.map((one, index) => caseView(skill, one, kind === "case" && id === one.id, !kind && index === 0 && urgency(one) < 3));
  const findings = skill.findings.map((finding) => findingView(skill, finding, kind === "finding" && id === finding.fingerprint));
  const { full, reviewed } = beside(skill);
  const suppressed = skill.suppressed > 0 && remark(`${counted(skill.suppressed, "finding")} suppressed by the configuration.`);
  const changes = report.comparison?.changes.filter((change) => change.skill === path) ?? [];
  const points = pointsOverVersions().get(path);
  const accesses = skill.capabilities?.map(({ kind, subject, evidence }) => [badge("neutral", kind), subject, wide(make("code", {}, evidence))]);
  const capabilities = new Map(Object.entries(report.capability_map.skills)).get(path);
  return [
    make("h1", {}, shownScore(skill) == null ? `${skill.name} ` : `${skill.name}: ${skill.score} `, badge(skill.verdict)),
    remark([skill.path, full, `coverage ${percent(skill.coverage)}`, reviewed].filter(Boolean).join(" · ")),
    skill.reason && make("div", { class: `card alert ${skill.verdict}` }, prose(skill.reason), answers(skill, "")),
    scriptsCard(skill),
    make("div", { class: "columns" }, arithmetic(skill), hostsCard(skill)),
    (findings.length > 0 || suppressed) && card("Findings", ...findings, suppressed),
    cases.length > 0 && card("Cases", ...caseViews),
    changes.length > 0 && card("Since the baseline", changesTable(changes)),
    points && card("History", historyPlot(points)),
    accesses && card("Capabilities, which cost no points", table(["Kind", "Subject", "Evidence"], accesses)),
    capabilities && card("Scenarios", capabilityTable("Skill", { [path]: capabilities }, skillLink)),
  ];
}
