// What stands beside a score: how far the scripts were shown to work, and what would show more.
"use strict";

const GAPS_AT_ONCE = 6;
const ITEMS_PER_GAP = 200;
const besideByPath = new Map(report.skills.map((skill, index) => [skill.path, summary.skills[index]]));

/** @type {(skill: Skill) => Beside} */
const beside = (skill) => /** @type {Beside} */ (besideByPath.get(skill.path));

/** The number of an unverified skill says only that nothing was found, so it is never shown.
 * @type {(skill: Skill) => number | null} */
const shownScore = (skill) => (skill.verdict === "unverified" ? null : (skill.score ?? null));

/** @type {(skill: Skill) => string} */
const scoreText = (skill) => String(shownScore(skill) ?? (skill.score == null ? "–" : "?"));

/** @type {(skill: Skill, name: typeof DIMENSIONS[number]) => HTMLElement} */
const dimensionCell = (skill, name) => {
  const value = skill.dimensions[name];
  if (skill.verdict !== "unverified" || value == null) return heat(value);
  const [sign, title] = name === "execution" || name === "output" ? ["?", "Too little was run"] : ["ok", "Reading found no fault"];
  return make("td", value < 100 ? { class: "heat soft" } : { class: "heat soft", title }, value < 100 ? value : sign);
};

/** @type {(counts: ProofCounts) => number} */
const total = ({ worked, started, faulty, unchecked }) => worked + started + faulty + unchecked;

/** For sorting. Skills with nothing to run come last.
 * @type {(skill: Skill) => number} */
const workedShare = (skill) => {
  const { counts } = beside(skill);
  return counts && total(counts) ? counts.worked / total(counts) : 2;
};

/** @type {(all: ProofCounts[]) => HTMLElement} */
const proofBar = (all) => {
  /** @type {(state: "worked" | "substituted" | "started" | "faulty" | "unchecked") => number} */
  const sum = (state) => all.reduce((count, counts) => count + counts[state], 0);
  const parts = Object.entries({
    worked: sum("worked") - sum("substituted"),
    substituted: sum("substituted"),
    started: sum("started"),
    faulty: sum("faulty"),
    unchecked: sum("unchecked"),
  });
  const spans = parts.map(([state, count]) => count > 0 && make("span", { class: state, style: `flex:${count}`, title: `${count} ${state}` }));
  return make("div", { class: "stack" }, ...spans);
};

/** @type {(skill: Skill) => HTMLElement} */
const proofCell = (skill) => {
  const { counts, brief, full = "" } = beside(skill);
  return make("td", { class: "proof", title: full }, brief, counts && total(counts) > 0 && proofBar([counts]));
};

function proofCard() {
  const ofScripts = summary.skills.flatMap(({ counts }) => (counts && !counts.of_cases && total(counts) ? counts : []));
  const sentences = summary.proof.map((text, index) => (index ? remark(text) : make("p", {}, text)));
  return sentences.length > 0 && card("Proof", ofScripts.length > 0 && proofBar(ofScripts), ...sentences);
}

/** @type {(gap: Gap) => HTMLElement} */
const gapView = ({ remedy, size, skills, items }) => {
  const rows = items.slice(0, ITEMS_PER_GAP).map(({ skill, name, case: id, reason }) => {
    const link = make("a", { href: id ? address("skill", skill, "case", id) : address("skill", skill) }, name);
    return [skillLink(skill), wide(link), wide(prose(reason ?? ""))];
  });
  const rest = items.length > rows.length && remark(`${items.length - rows.length} more are on the pages of their skills.`);
  const heading = make("summary", {}, make("span", {}, prose(remedy), ": ", make("b", {}, size)), make("span", { class: "soft" }, `in ${skills}`));
  return make("details", { class: "entry" }, heading, table(["Skill", "Script or case", "Why"], rows), rest);
};

function gapsCard() {
  const [first, rest] = [summary.gaps.slice(0, GAPS_AT_ONCE), summary.gaps.slice(GAPS_AT_ONCE)];
  const more = make("button", {}, `Show ${rest.length} more`);
  more.onclick = () => more.replaceWith(...rest.map(gapView));
  const order = remark("The remedy that would prove the most comes first.");
  return first.length > 0 && fill(card("Not checked, and not scored", order, ...first.map(gapView), rest.length > 0 && more), { id: "gaps" }, []);
}

/** @param {Skill} skill */
function scriptsCard(skill) {
  const rows = (skill.proof?.scripts ?? []).map(({ script, state, lines_run, reason, advice, case: id, finding }, index) => {
    const against = beside(skill).against[index];
    const target = id ? ["case", id] : finding && ["finding", finding];
    return [
      make("code", {}, script),
      badge(state),
      lines_run == null ? "–" : percent(lines_run),
      wide(against && `only against ${against}`, reason && prose(reason), advice && make("span", { class: "why" }, prose(`Remedy: ${advice}`))),
      target && make("a", { href: address("skill", skill.path, ...target) }, id ?? "the finding"),
    ];
  });
  return rows.length > 0 && fill(card("Scripts", table(["Script", "State", "Lines run", "Reason and remedy", "Shown by"], rows)), { id: "scripts" }, []);
}

/** Beside "passed", what keeps that from being the whole proof.
 * @type {(one: Case) => Child[]} */
const passLimits = (one) =>
  one.outcome === "passed" ? [one.work && one.work !== "done" && badge("started", "only starts"), one.against && badge("neutral", "against substitutes")] : [];

/** @type {(skill: Skill, one: Case) => [string, Child][]} */
const caseProof = (skill, one) => {
  const lines = new Map(Object.entries(evidence().proofs)).get(skill.path)?.[skill.cases.indexOf(one)] ?? [];
  return lines.map(([label, text]) => [label, prose(text)]);
};
