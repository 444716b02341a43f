// One skill: what is wrong with it, what would get it checked, and the arithmetic of its score.
"use strict";

/** Reads one skill or plugin again. It leaves this report as it is.
 * @type {(skill: Skill) => string} */
const rereadCommand = (skill) => {
  const { root, hosts, platforms } = report.settings;
  const chosen = [`--host ${hosts.map(({ host }) => host)}`, ...(platforms?.length ? [`--platform ${platforms}`] : [])].join(" ");
  return `skillpulse scan ${shellWord(root)} --skill=${shellWord(skill.path)} --static ${chosen}${summary.flags} --out "$(mktemp -d)"`;
};

/** @type {(skill: Skill, finding: Finding, isChosen: boolean) => HTMLElement} */
const findingView = (skill, finding, isChosen) => {
  const rule = report.rules[finding.rule];
  const place = make("a", { href: address("skill", skill.path, "finding", finding.fingerprint) }, `${finding.file}:${finding.line}`);
  const shownBy = skill.cases.find((one) => one.id === finding.case) ?? skill.cases.find((one) => !!one.runs.length && explains(one, finding));
  return make(
    "div",
    { class: isChosen ? "entry chosen" : "entry" },
    make("p", {}, badge(finding.severity, `${word(finding.severity)}: ${finding.rule}`), " ", prose(finding.message), " · ", place),
    finding.source && block(finding.source),
    facts([
      [t`Why it matters`, rule && prose(rule.why)],
      [t`What to do`, prose(finding.remedy ?? rule?.remedy ?? "")],
      [t`How sure`, finding.confidence === "doubtful" && t`Doubtful: this may be a false alarm, so check it yourself.`],
      [t`Seen in the case`, shownBy && make("a", { href: address("skill", skill.path, "case", shownBy.id) }, shownBy.id)],
      [t`Run it again`, shownBy && copyable(reproCommand(skill, shownBy))],
      [t`Check it again`, !shownBy && finding.severity !== "note" && copyable(rereadCommand(skill))],
    ]),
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
    return [word(name), weights[name], dimensionCell(skill, name), make("div", {}, ...lost)];
  });
  const measured = DIMENSIONS.filter((name) => skill.dimensions[name] != null);
  const terms = measured.map((name) => `${skill.dimensions[name]}×${weights[name]}`).join(" + ");
  const whole = measured.reduce((sum, name) => sum + (weights[name] ?? 0), 0);
  const reasons = new Map([
    ["fatal", t`The skill does not load, or fails at its main job, which makes the score 0.`],
    ["unverified", summary.why_no_score],
  ]);
  const sum = reasons.get(skill.verdict) ?? `(${terms}) ÷ ${whole} = ${skill.uncapped_score ?? skill.score}`;
  const { cap } = beside(skill);
  return card(t`Score`, table([t`Dimension`, t`Weight`, t`Value`, t`Deductions`], rows), skill.score != null && remark(sum), cap && remark(t`Cap: ${cap}.`));
}

/** @param {Skill} skill */
function hostsCard(skill) {
  const rows = report.settings.hosts.map(({ host, version, source }) => [
    host,
    make("span", { class: "soft" }, source && source !== "runs" ? t`${version}, from ${word(source)}` : version),
    badge(skill.hosts[host] ?? "unknown"),
    prose(skill.dropped_because?.[host] ?? ""),
  ]);
  const { description, body, references } = skill.tokens;
  const cost = remark(t`The skill takes about ${description} tokens of the model's context to list, ${body} to load, and ${references} more if all its reference files are read.`);
  return card(t`Agent programs that should load it`, table([t`Agent program`, t`Version checked`, t`Status`, ""], rows), cost);
}

/**
 * @param {string} path
 * @param {string} [kind] "case" or "finding"
 * @param {string} [id]
 */
function skillPage(path, kind, id) {
  const skill = skillsByPath.get(path);
  if (!skill && path.startsWith(PLUGIN)) return pluginPage(path.slice(PLUGIN.length), kind, id);
  if (!skill) return [make("h1", {}, t`No such skill`), remark(t`This report has no skill at ${path}.`)];
  /** @type {(one: Case) => number} */
  const urgency = (one) => (one.blame === "skill" ? 0 : one.outcome === "passed" ? 4 : 2) + Number(one.tier !== "core");
  const cases = skill.cases.toSorted((a, b) => urgency(a) - urgency(b));
  const caseViews = cases.map((one, index) => caseView(skill, one, kind === "case" && id === one.id, !kind && index === 0 && urgency(one) < 3));
  const findings = skill.findings.map((finding) => findingView(skill, finding, kind === "finding" && id === finding.fingerprint));
  const { full, reviewed } = beside(skill);
  const suppressed = skill.suppressed > 0 && remark(t`${counted(skill.suppressed, "finding")} suppressed by the configuration.`);
  const changes = report.comparison?.changes.filter((change) => change.skill === path) ?? [];
  const points = pointsOverVersions().get(path);
  const accesses = skill.capabilities?.map(({ kind, subject, evidence }) => [badge("neutral", word(kind)), subject, wide(make("code", {}, evidence))]);
  const capabilities = new Map(Object.entries(report.capability_map.skills)).get(path);
  return [
    make("h1", {}, shownScore(skill) == null ? `${skill.name} ` : `${skill.name}: ${skill.score} `, badge(skill.verdict)),
    remark([skill.path, full, t`${percent(skill.coverage)} of the score could be measured`, beside(skill).cap, reviewed].filter(Boolean).join(" · ")),
    skill.description && remark(skill.description),
    skill.reason && make("div", { class: `card alert ${skill.verdict}` }, make("b", {}, `${word(skill.verdict)} (${MEANINGS[skill.verdict]}): `), prose(skill.reason), answers(skill, "")),
    remediesCard(skill),
    (findings.length > 0 || suppressed) && card(t`Findings`, ...findings, suppressed),
    scriptsCard(skill),
    cases.length > 0 && card(t`Cases`, remark(t`A case is one command, run in a sandbox. Only the skill's own faults cost points.`), ...caseViews),
    make("div", { class: "columns" }, arithmetic(skill), hostsCard(skill)),
    changes.length > 0 && card(t`Since the baseline`, changesTable("own", changes)),
    points && card(t`History`, historyPlot(points)),
    accesses && card(t`Capabilities: what the skill can access (this costs no points)`, table([t`Kind`, t`Subject`, t`Evidence`], accesses)),
    capabilities && card(t`Scenarios`, capabilityTable(t`Skill`, { [path]: capabilities }, skillLink)),
  ];
}
