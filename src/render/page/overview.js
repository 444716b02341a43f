// The library at a glance, and the table of its skills.
"use strict";

const ROWS_AT_ONCE = 150;
const listing = { search: "", verdict: "", rule: "", column: "verdict", direction: 1, rows: ROWS_AT_ONCE };

/** @type {Record<string, string>} */
const BLAMES = {
  passed: "passed",
  skill: "the skill's fault",
  case: "out of date",
  environment: "the environment's lack",
  undetermined: "undetermined",
  scanner: "the scanner's fault",
  skipped: "not run",
};

function scoreDistribution() {
  const scores = report.skills.flatMap((skill) => shownScore(skill) ?? []);
  const starts = [0, 1, 60, 70, 80, 90, 100, 101];
  const ranges = ["0", "1–59", "60–69", "70–79", "80–89", "90–99", "100"].map((label, at) => ({
    label,
    count: scores.filter((score) => score >= starts[at] && score < starts[at + 1]).length,
    tone: at === 0 ? "fatal" : starts[at] < 80 ? "degraded" : "healthy",
  }));
  const columns = [...ranges, { label: "unverified", count: report.skills.length - scores.length, tone: "unverified" }];
  const most = Math.max(...columns.map(({ count }) => count));
  const bars = columns.flatMap(({ label, count, tone }, at) => {
    const [x, height] = [at * 50 + (at === ranges.length ? 12 : 0), count && 2 + (100 * count) / most];
    return [
      shape("rect", { class: `mark ${tone}`, x: x + 5, y: 120 - height, width: 40, height, rx: 2 }),
      shape("text", { x: x + 25, y: 115 - height, "text-anchor": "middle" }, count),
      shape("text", { x: x + 25, y: 135, "text-anchor": "middle" }, label),
    ];
  });
  const description = columns.map(({ label, count }) => `${label}: ${count}`).join(", ");
  return card("Scores", shape("svg", { viewBox: "0 0 420 140", role: "img", "aria-label": description }, ...bars));
}

function blameCard() {
  const cases = report.skills.flatMap((skill) => skill.cases);
  const groups = Object.keys(BLAMES)
    .map((kind) => ({ kind, own: cases.filter((one) => (one.blame ?? one.outcome) === kind) }))
    .filter(({ own }) => own.length);
  const rows = groups.map(({ kind, own }) => {
    const causes = tally(own.flatMap((one) => (one.blame && one.cause) || [])).slice(0, 3);
    const text = causes.map(([cause, count]) => `${cause} ${count}`).join(", ");
    return [badge(kind, BLAMES[kind]), own.length, make("span", { class: "soft" }, text)];
  });
  const parts = groups.map(({ kind, own }) => make("span", { class: kind, style: `flex:${own.length}` }));
  return cases.length
    ? card("Who is to blame", make("div", { class: "stack" }, ...parts), table(["Cases", "", "Mostly"], rows))
    : card("Who is to blame", remark("No skill here has a script or a case."));
}

function causesCards() {
  const { causes, agent } = summary;
  const rows = causes.flatMap(({ skill, fingerprint, skills }) => {
    const finding = skillsByPath.get(skill)?.findings.find((one) => one.fingerprint === fingerprint);
    if (!finding) return [];
    const link = make("a", { href: address("skill", skill, "finding", fingerprint) }, prose(finding.message));
    const where = make("span", { class: "soft" }, skills > 1 ? "" : ` in ${skillsByPath.get(skill)?.name}`);
    return [[skills, wide(badge(finding.severity, finding.rule), " ", link, where)]];
  });
  const shared = report.library_findings.map((finding) => ["all", wide(badge(finding.severity, finding.rule), " ", prose(finding.message))]);
  return [
    rows.length + shared.length > 0 && card("Commonest causes", table(["Skills", "Finding"], [...rows, ...shared])),
    agent.length > 0 && card("Prompts", facts(agent.map(([label, text]) => [label, prose(text)]))),
    gapsCard(),
  ];
}

/** @type {Record<string, (skill: Skill) => number | string>} */
const COLUMNS = {
  skill: (skill) => skill.path,
  verdict: (skill) => VERDICTS.indexOf(skill.verdict) * 1000 + (shownScore(skill) ?? skill.coverage),
  score: (skill) => shownScore(skill) ?? -1,
  proof: workedShare,
  coverage: (skill) => skill.coverage,
  ...Object.fromEntries(DIMENSIONS.map((name) => [name, (/** @type {Skill} */ skill) => skill.dimensions[name] ?? 101])),
};

function listedSkills() {
  const words = listing.search.toLowerCase().split(/\s+/).filter(Boolean);
  /** @type {(skill: Skill) => boolean} */
  const hasWords = (skill) => {
    const text = [skill.path, skill.name, skill.reason, skill.tags, skill.findings.map((one) => one.message)].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const key = COLUMNS[listing.column];
  return report.skills
    .filter((skill) => !listing.verdict || skill.verdict === listing.verdict)
    .filter((skill) => !listing.rule || skill.findings.some((finding) => finding.rule === listing.rule))
    .filter((skill) => !words.length || hasWords(skill))
    .sort((a, b) => listing.direction * (Number(key(a) > key(b)) - Number(key(a) < key(b))));
}

/** @type {(skill: Skill) => Child[]} */
const skillRow = (skill) => [
  wide(skillLink(skill.path), skill.reason && make("span", { class: "why" }, prose(skill.reason))),
  badge(skill.verdict),
  make("span", {}, make("b", {}, scoreText(skill)), skill.reviewed && make("span", { class: "why" }, beside(skill).reviewed)),
  proofCell(skill),
  percent(skill.coverage),
  ...DIMENSIONS.map((name) => dimensionCell(skill, name)),
];

function skillsCard() {
  const [holder, count] = [make("div"), make("span", { class: "soft", role: "status" })];
  /** @type {(change: Partial<typeof listing>, focus?: string) => void} */
  const update = (change, focus) => {
    Object.assign(listing, change);
    const skills = listedSkills();
    const headings = Object.keys(COLUMNS).map((column) => {
      const button = make("button", { id: `sort-${column}` }, column);
      const isSorted = column === listing.column;
      button.onclick = () => update({ column, direction: isSorted ? -listing.direction : 1 }, `#${button.id}`);
      return make("th", isSorted ? { "aria-sort": listing.direction > 0 ? "ascending" : "descending" } : {}, button);
    });
    const more = make("button", {}, "Show more");
    more.onclick = () => update({ rows: listing.rows + 500 }, `tbody tr:nth-child(${listing.rows + 1}) a`);
    count.textContent = counted(skills.length, "skill");
    holder.replaceChildren(table(headings, skills.slice(0, listing.rows).map(skillRow)), skills.length > listing.rows ? more : "");
    const focused = focus && holder.querySelector(focus);
    if (focused instanceof HTMLElement) focused.focus();
  };
  const search = make("input", { type: "search", value: listing.search, placeholder: "Search skills and findings", "aria-label": "Search" });
  search.oninput = () => update({ search: search.value, rows: ROWS_AT_ONCE });
  /** @type {(name: "verdict" | "rule", choices: string[]) => HTMLElement} */
  const filter = (name, choices) => {
    const options = choices.map((choice) => make("option", {}, choice));
    const select = make("select", { "aria-label": name }, make("option", { value: "" }, `Any ${name}`), ...options);
    select.value = listing[name];
    select.onchange = () => update({ [name]: select.value, rows: ROWS_AT_ONCE });
    return select;
  };
  update({});
  const controls = make("div", { class: "controls" }, search, filter("verdict", VERDICTS), filter("rule", Object.keys(report.rules)), count);
  return fill(card("Skills", controls, holder, summary.legend && remark(summary.legend)), { id: "skills" }, []);
}

/** @param {string} [verdict] Lists only the skills that have it. */
function overviewPage(verdict) {
  if (verdict) listing.verdict = verdict;
  const tiles = VERDICTS.map((name) => {
    const count = report.skills.filter((skill) => skill.verdict === name).length;
    return make("a", { class: `card tile ${name}`, href: address("verdict", name) }, make("b", {}, count), name);
  });
  const coverage = report.skills.reduce((sum, skill) => sum + skill.coverage, 0) / (report.skills.length || 1);
  const regressions = report.comparison?.changes.filter((change) => change.regression).length ?? 0;
  const how = report.settings.static_only ? "read only, nothing was run" : `sandbox: ${report.settings.sandbox ?? "none started"}`;
  return [
    make("h1", {}, `${counted(report.skills.length, "skill")} in ${report.settings.paths.join(", ")}`),
    remark(`${report.started.replace("T", " ").replace("Z", " UTC")} · ${report.seconds} s · ${how} · skillpulse ${report.version}`),
    report.interrupted && make("p", { class: "card alert" }, "The scan was interrupted: this report is partial."),
    !report.self_check.ok &&
      make("p", { class: "card alert" }, "skillpulse faulted, and no skill lost points for it. ", make("a", { href: address("self-check") }, "See the self-check.")),
    regressions > 0 && make("p", { class: "card alert" }, make("a", { href: address("changes") }, `${counted(regressions, "regression")} since the baseline`)),
    make("div", { class: "tiles" }, ...tiles, make("div", { class: "card tile" }, make("b", {}, percent(coverage)), "mean coverage")),
    proofCard(),
    make("div", { class: "columns" }, scoreDistribution(), blameCard()),
    pluginsCard(),
    ...causesCards(),
    skillsCard(),
    ...report.notices.map(remark),
  ];
}
