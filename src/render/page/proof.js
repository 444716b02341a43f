// What stands beside a score: how far the scripts were shown to work, and what would show more.
"use strict";

const GAPS_AT_ONCE = 6;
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
  const [sign, title] = name === "execution" || name === "output" ? ["?", t`Too little was run to give a score`] : [t`ok`, t`No fault was found by reading the files`];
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
  const spans = parts.map(([state, count]) => count > 0 && make("span", { class: state, style: `flex:${count}`, title: `${count} ${word(state)}` }));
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
  return sentences.length > 0 && card(t`Proof`, ofScripts.length > 0 && proofBar(ofScripts), ...sentences);
}

/** @type {(item: Gap["items"][number]) => Child[]} */
const gapRow = ({ skill, name, case: id, reason }) => {
  const link = make("a", { href: id ? address("skill", skill, "case", id) : address("skill", skill) }, name);
  return [wide(skillLink(skill)), wide(link), wide(prose(reason ?? ""))];
};

/** @type {(gap: Gap) => HTMLElement} */
const gapView = ({ remedy, size, skills, items }) => {
  const heading = [make("span", {}, prose(remedy), ": ", make("b", {}, size)), make("span", { class: "soft" }, t`in ${skills}`)];
  return foldable(remedy, heading, () => [pagedTable(remedy, [t`Skill`, t`Script or case`, t`Why`], items, gapRow)]);
};

function gapsCard() {
  const hint = remark(t`These cost no points. Each line says what to do to get them checked; the one that would check the most comes first.`);
  const all = paged("gaps", summary.gaps, GAPS_AT_ONCE, (shown) => shown.map(gapView));
  return summary.gaps.length > 0 && fill(card(t`Not checked`, hint, all), { id: "gaps" }, []);
}

/** For an unverified skill.
 * @param {Skill} skill */
function remediesCard(skill) {
  const own = summary.gaps.flatMap(({ remedy, items }) => {
    const names = items.filter((item) => item.skill === skill.path).map((item) => item.name);
    return names.length ? make("li", {}, prose(remedy), make("span", { class: "why" }, names.join(", "))) : [];
  });
  const hasScripts = (skill.scripts?.length ?? 0) > 0 && !report.settings.static_only;
  const folder = shellWord(`${report.settings.root}/${skill.path}`);
  const start = hasScripts && make("div", {}, remark(t`health.toml is a file beside SKILL.md that lists commands with their inputs. This command drafts one:`), copyable(`skillpulse init ${folder}`));
  const body = own.length ? make("ul", {}, ...own) : remark(t`Remove the cause that is named above, and scan again.`);
  return skill.verdict === "unverified" && fill(card(t`To get it checked`, body, start), { id: "remedies" }, []);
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
      wide(against && t`only against ${against}`, reason && prose(reason), advice && make("span", { class: "why" }, prose(t`Remedy: ${advice}`))),
      target && make("a", { href: address("skill", skill.path, ...target) }, id ?? t`the finding`),
    ];
  });
  return rows.length > 0 && fill(card(t`Scripts`, table([t`Script`, t`State`, t`Lines run`, t`Reason and remedy`, t`Evidence`], rows)), { id: "scripts" }, []);
}

/** Beside "passed", what keeps that from being the whole proof.
 * @type {(one: Case) => Child[]} */
const passLimits = (one) =>
  one.outcome === "passed" ? [one.work && one.work !== "done" && badge("started", t`only starts`), one.against && badge("neutral", t`with a fake program, key or reply`)] : [];

/** @type {(skill: Skill, one: Case) => [string, Child][]} */
const caseProof = (skill, one) => {
  const lines = new Map(Object.entries(evidence().proofs)).get(skill.path)?.[skill.cases.indexOf(one)] ?? [];
  return lines.map(([label, text]) => [label, prose(text)]);
};
