// What to fix first: the crashes, errors and warnings of the whole library, grouped by their cause.
"use strict";

/** @typedef {{skill: Skill, message: string, place: string, target: string[]}} Fault */
/** @typedef {{title: string, severity: string, label: string, advice: string, faults: Fault[]}} Cause */

const CAUSES_AT_ONCE = 8;
const FAULTS_AT_ONCE = 4;

/** The verdict with the maintainers' decisions, which is the one that gates use.
 * @type {(skill: Skill) => string} */
const standing = (skill) => skill.reviewed?.verdict ?? skill.verdict;

/** @type {(skill: Skill, target: string) => boolean} */
const isWaived = (skill, target) =>
  (skill.reviewed?.decisions ?? []).some((decision) => decision.target === target && decision.ruling !== "confirmed" && !decision.lapsed);

/** @type {(one: Case) => [string, string]} */
const causeOfFailure = (one) => {
  const raised = /^[\w.]+(?=:|$)/.exec(one.grounds?.failure?.error?.summary ?? "")?.[0];
  if (one.cause === "crash") return [raised ? t`A script crashes with ${raised}` : t`A script crashes`, t`Open the case to see the line, and the command that repeats the crash.`];
  if (one.cause === "expectation") return [t`A result is not what its test case expects`, t`Correct the script, or the case in health.toml.`];
  const titles = new Map([
    ["does-nothing", t`A script ignores its arguments`],
    ["rejected-command", t`A script rejects a command from the skill's own documents`],
  ]);
  return [titles.get(one.cause ?? "") ?? t`A command fails: ${word(one.cause ?? "")}`, t`Open the case to see its output, and the command that repeats it.`];
};

/** Whether a finding says what the case shows, so that one entry is enough.
 * @type {(one: Case, finding: Finding) => boolean} */
const explains = (one, finding) =>
  finding.severity === "error" &&
  (finding.case === one.id || [one, one.crash_site].some((place) => place?.file === finding.file && place.line === finding.line));

function causes() {
  /** @type {Map<string, Cause>} */
  const all = new Map();
  /** @type {(cause: Omit<Cause, "faults">, fault: Fault) => void} */
  const add = (cause, fault) => {
    const key = `${cause.severity} ${cause.title}`;
    if (!all.has(key)) all.set(key, { ...cause, faults: [] });
    all.get(key)?.faults.push(fault);
  };
  for (const skill of [...report.skills, ...plugins.map(asSkill)]) {
    const findings = skill.findings.filter((finding) => finding.severity !== "note" && !isWaived(skill, finding.fingerprint));
    for (const { rule, severity, message, file, line, fingerprint } of findings) {
      const { title = rule, remedy = "" } = report.rules[rule] ?? {};
      add({ title, severity, label: word(severity), advice: remedy }, { skill, message, place: `${file}:${line}`, target: ["finding", fingerprint] });
    }
    const told = new Set();
    for (const one of skill.cases.filter((own) => own.blame === "skill" && !isWaived(skill, own.id))) {
      const [[title, advice], site] = [causeOfFailure(one), one.crash_site];
      const place = site ? `${site.file}:${site.line}` : one.id;
      if (told.has(place) || findings.some((finding) => explains(one, finding))) continue;
      told.add(place);
      add({ title, severity: "error", label: t`seen in a run`, advice }, { skill, message: one.evidence ?? "", place, target: ["case", one.id] });
    }
  }
  /** @type {(fault: Fault) => number} */
  const urgency = ({ skill }) => Number(standing(skill) === "fatal");
  /** @type {(cause: Cause) => number} */
  const rank = ({ severity, faults }) => (severity === "error" ? 1 + 2 * urgency(faults[0]) + Number(faults[0].target[0] === "case") : 0);
  for (const { faults } of all.values()) faults.sort((a, b) => urgency(b) - urgency(a));
  return [...all.values()].sort((a, b) => rank(b) - rank(a) || b.faults.length - a.faults.length);
}

/** @type {(cause: Cause, index: number) => HTMLElement} */
const causeView = ({ title, severity, label, advice, faults }, index) => {
  const [id, skills] = [`${severity} ${title}`, new Set(faults.map(({ skill }) => skill.path)).size];
  /** @type {(fault: Fault) => Child[]} */
  const row = ({ skill, message, place, target }) => [
    wide(make("a", { href: address("skill", skill.path, ...target) }, skill.path === "." ? skill.name : skill.path), " ", standing(skill) === "fatal" && badge("fatal")),
    wide(prose(message), make("span", { class: "why" }, place)),
  ];
  const body = () => [make("p", { class: "soft" }, prose(advice)), pagedTable(id, [t`Skill`, t`What is wrong`], faults, row, FAULTS_AT_ONCE)];
  return foldable(id, [badge(severity, label), make("b", {}, prose(title)), make("span", { class: "soft" }, t`in ${counted(skills, "skill")}`)], body, index < 3);
};

function faultsCard() {
  const all = causes();
  const waived = report.skills.flatMap((skill) => skill.reviewed?.decisions.filter(({ target }) => isWaived(skill, target)) ?? []).length;
  const shared = report.library_findings.map((finding) => make("p", { class: "entry" }, badge(finding.severity), " ", prose(finding.message)));
  const body = all.length ? paged("causes", all, CAUSES_AT_ONCE, (shown) => shown.map(causeView)) : remark(t`No skill has an open error or warning.`);
  const decided = waived > 0 && remark(t`Left out: ${counted(waived, "fault")} that the maintainers accepted or called a false alarm.`);
  return fill(card(t`Fix these first`, body, ...shared, decided), { id: "faults" }, []);
}
