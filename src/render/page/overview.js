// The library at a glance, and the table of its skills.
"use strict";

const ROWS_AT_ONCE = 150;

/** @type {Record<string, string>} */
const BLAMES = {
  passed: t`passed`,
  skill: t`failed because of the skill`,
  case: t`the case is out of date`,
  environment: t`this machine lacks something`,
  undetermined: t`cause unknown`,
  scanner: t`failed because of skillpulse`,
  skipped: t`not run`,
};

/** @type {Record<string, string>} */
const MEANINGS = {
  fatal: t`cannot do its job`,
  degraded: t`a fault was found`,
  unverified: t`too little could be run`,
  healthy: t`no fault was found`,
};

function scoreDistribution() {
  /** @type {(skill: Skill) => number} */
  const columnOf = (skill) => {
    const score = standing(skill) === "unverified" ? null : (skill.reviewed?.score ?? skill.score);
    return score == null ? 7 : [0, 1, 60, 70, 80, 90, 100].findLastIndex((start) => score >= start);
  };
  const columns = ["0", "1–59", "60–69", "70–79", "80–89", "90–99", "100", word("unverified")].map((label, at) => ({
    label,
    verdicts: report.skills.filter((skill) => columnOf(skill) === at).map(standing),
  }));
  const most = Math.max(1, ...columns.map(({ verdicts }) => verdicts.length));
  const bars = columns.flatMap(({ label, verdicts }, at) => {
    let [x, y] = [at * 50 + (at === 7 ? 12 : 0), 120];
    // By verdict, since a report of 0.1.0 may have a degraded skill with a high score.
    const parts = tally(verdicts).map(([verdict, count]) => {
      const height = 2 + (100 * count) / most;
      return shape("rect", { class: `mark ${verdict}`, x: x + 5, y: (y -= height), width: 40, height, rx: 2 });
    });
    return [...parts, shape("text", { x: (x += 25), y: y - 5, "text-anchor": "middle" }, verdicts.length), shape("text", { x, y: 135, "text-anchor": "middle" }, label)];
  });
  const description = columns.map(({ label, verdicts }) => `${label}: ${verdicts.length}`).join(", ");
  return card(t`Scores`, shape("svg", { viewBox: "0 0 420 140", role: "img", "aria-label": description }, ...bars));
}

function blameCard() {
  const cases = report.skills.flatMap((skill) => skill.cases);
  const groups = Object.keys(BLAMES)
    .map((kind) => ({ kind, own: cases.filter((one) => (one.blame ?? one.outcome) === kind) }))
    .filter(({ own }) => own.length);
  const rows = groups.map(({ kind, own }) => {
    const commonest = tally(own.flatMap((one) => (one.blame && one.cause) || [])).slice(0, 3);
    const text = commonest.map(([cause, count]) => `${word(cause)} ${count}`).join(", ");
    return [badge(kind, BLAMES[kind]), own.length, make("span", { class: "soft" }, text)];
  });
  const parts = groups.map(({ kind, own }) => make("span", { class: kind, style: `flex:${own.length}` }));
  const meaning = remark(t`A case is one command, run in a sandbox. Only the skill's own faults cost points.`);
  return cases.length
    ? card(t`Why cases passed or failed`, meaning, make("div", { class: "stack" }, ...parts), table([t`Cases`, "", t`Most common cause`], rows))
    : card(t`Why cases passed or failed`, remark(t`No skill here has a script or a case.`));
}

/** @type {Map<string, (skill: Skill) => number | string>} */
const COLUMNS = new Map(
  Object.entries({
    skill: (/** @type {Skill} */ skill) => skill.path,
    verdict: (/** @type {Skill} */ skill) => VERDICTS.indexOf(standing(skill)) * 1000 + (shownScore(skill) ?? skill.coverage),
    score: (/** @type {Skill} */ skill) => shownScore(skill) ?? -1,
    proof: workedShare,
    coverage: (/** @type {Skill} */ skill) => skill.coverage,
    ...Object.fromEntries(DIMENSIONS.map((name) => [name, (/** @type {Skill} */ skill) => skill.dimensions[name] ?? 101])),
  }),
);

/** @type {(skill: Skill) => string} */
const searchedText = (skill) => {
  const findings = skill.findings.map(({ message, rule }) => [message, rule, report.rules[rule]?.title]);
  return [skill.path, skill.name, skill.description, skill.reason, skill.tags, findings, skill.cases.map((one) => one.evidence)].join(" ").toLowerCase();
};

/** The column, and 1 or -1.
 * @type {() => [string, number]} */
const order = () => {
  const [, minus, column = ""] = /^(-?)(.*)$/.exec(parameters().get("sort") ?? "") ?? [];
  return COLUMNS.has(column) ? [column, minus ? -1 : 1] : ["verdict", 1];
};

function listedSkills() {
  const [search, verdict, rule] = ["search", "verdict", "rule"].map((name) => parameters().get(name) ?? "");
  const [words, [column, direction]] = [search.toLowerCase().split(/\s+/).filter(Boolean), order()];
  const key = /** @type {(skill: Skill) => number | string} */ (COLUMNS.get(column));
  return report.skills
    .filter((skill) => !verdict || standing(skill) === verdict)
    .filter((skill) => !rule || skill.findings.some((finding) => finding.rule === rule))
    .filter((skill) => words.every((wanted) => searchedText(skill).includes(wanted)))
    .sort((a, b) => direction * (Number(key(a) > key(b)) - Number(key(a) < key(b))));
}

/** @type {(skill: Skill) => Child[]} */
const skillRow = (skill) => [
  wide(skillLink(skill.path), skill.reason && make("span", { class: "why" }, prose(skill.reason))),
  badge(standing(skill)),
  make("span", {}, make("b", {}, scoreText(skill)), skill.reviewed && make("span", { class: "why" }, beside(skill).reviewed)),
  proofCell(skill),
  percent(skill.coverage),
  ...DIMENSIONS.map((name) => dimensionCell(skill, name)),
];

function skillsCard() {
  const [holder, count] = [make("div"), make("span", { class: "soft", role: "status" })];
  const draw = () => {
    const [skills, [sorted, direction]] = [listedSkills(), order()];
    const headings = [...COLUMNS.keys()].map((column) => {
      const button = make("button", { id: `sort-${column}` }, word(column));
      button.onclick = () => {
        update({ sort: column === sorted && direction > 0 ? `-${column}` : column });
        document.getElementById(button.id)?.focus();
      };
      return make("th", column === sorted ? { "aria-sort": direction > 0 ? "ascending" : "descending" } : {}, button);
    });
    count.textContent = counted(skills.length, "skill");
    holder.replaceChildren(pagedTable("skills", headings, skills, skillRow, ROWS_AT_ONCE));
  };
  /** @type {(change: Record<string, string>) => void} */
  const update = (change) => {
    setParameters(change);
    delete view.shown.skills;
    draw();
  };
  const hint = t`Search names, descriptions, rules and findings`;
  const search = make("input", { type: "search", value: parameters().get("search") ?? "", placeholder: hint, "aria-label": hint });
  search.oninput = () => update({ search: search.value });
  /** @type {(name: string, any: string, choices: string[]) => HTMLElement} */
  const filter = (name, any, choices) => {
    const options = choices.map((choice) => make("option", { value: choice }, name === "verdict" ? word(choice) : choice));
    const select = make("select", { name, "aria-label": word(name) }, make("option", { value: "" }, any), ...options);
    select.value = parameters().get(name) ?? "";
    select.onchange = () => update({ [name]: select.value });
    return select;
  };
  draw();
  const controls = make("div", { class: "controls" }, search, filter("verdict", t`Any verdict`, VERDICTS), filter("rule", t`Any rule`, Object.keys(report.rules)), count);
  const terms = remark(t`Proof counts the scripts that did their job in a run. Coverage is the share of the score that could be measured.`);
  return fill(card(t`Skills`, controls, holder, summary.legend && remark(summary.legend), terms), { id: "skills" }, []);
}

function overviewPage() {
  const tiles = VERDICTS.map((name) => {
    const count = report.skills.filter((skill) => standing(skill) === name).length;
    return make("a", { class: `card tile ${name}`, href: `#/?verdict=${name}` }, make("b", {}, count), word(name), make("span", { class: "why" }, MEANINGS[name]));
  });
  const moved = report.skills.filter((skill) => standing(skill) !== skill.verdict).length;
  const coverage = report.skills.reduce((sum, skill) => sum + skill.coverage, 0) / (report.skills.length || 1);
  const regressions = report.comparison?.changes.filter((change) => change.regression).length ?? 0;
  const how = report.settings.static_only ? t`checked by reading only; nothing was run` : t`sandbox: ${report.settings.sandbox ?? word("none")}`;
  return [
    make("h1", {}, t`${counted(report.skills.length, "skill")} in ${report.settings.paths.join(", ")}`),
    remark(`${report.started.replace("T", " ").replace("Z", " UTC")} · ${report.seconds} s · ${how} · skillpulse ${report.version}`),
    report.interrupted && make("p", { class: "card alert" }, t`The scan was interrupted, so this report is incomplete.`),
    !report.self_check.ok &&
      make("p", { class: "card alert" }, t`skillpulse had an internal error. No skill lost points for it.`, " ", make("a", { href: address("self-check") }, t`See the self-check.`)),
    regressions > 0 && make("p", { class: "card alert" }, make("a", { href: address("changes") }, t`${counted(regressions, "regression")} since the baseline`)),
    make("div", { class: "tiles" }, ...tiles, make("div", { class: "card tile" }, make("b", {}, percent(coverage)), t`mean coverage`)),
    moved > 0 && remark(t`These counts follow the maintainers' decisions, which changed the verdict of ${counted(moved, "skill")}.`),
    faultsCard(),
    gapsCard(),
    proofCard(),
    make("div", { class: "columns" }, scoreDistribution(), blameCard()),
    pluginsCard(),
    summary.agent.length > 0 && card(t`Prompts`, facts(summary.agent.map(([label, text]) => [label, prose(text)]))),
    skillsCard(),
    ...report.notices.map(remark),
  ];
}
