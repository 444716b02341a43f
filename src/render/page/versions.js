// What changed since a baseline, and scores over saved versions.
"use strict";

/** @typedef {import("./report").Change} Change */

/** @type {(change: Change) => boolean} */
const isBetter = (change) => change.improvement || change.kind === "fixed-finding";

/** @type {(id: string, changes: Change[]) => HTMLElement} */
const changesTable = (id, changes) =>
  pagedTable(id, [t`Skill`, t`Change`, ""], changes, (change) => {
    const deeper = change.finding ? ["finding", change.finding] : change.case ? ["case", change.case] : [];
    const name = skillsByPath.has(change.skill) || plugins.some((plugin) => PLUGIN + plugin.path === change.skill) ? skillLink(change.skill, ...deeper) : change.skill;
    const mark = change.regression ? badge("worse", word("regression")) : isBetter(change) ? badge("better") : badge("neutral", word(change.kind));
    return [wide(name), mark, wide(prose(change.message))];
  });

function changesPage() {
  const { changes = [], notices = [] } = report.comparison ?? {};
  const [worse, better] = [changes.filter((change) => change.regression), changes.filter(isBetter)];
  const others = changes.filter((change) => !change.regression && !isBetter(change));
  return [
    make("h1", {}, changes.length ? t`${counted(worse.length, "regression")} since the baseline` : t`No change since the baseline`),
    ...notices.map((notice) => remark(t`Note: ${notice}.`)),
    worse.length > 0 && card(t`Worse than before`, changesTable("worse", worse)),
    better.length > 0 && card(t`Better than before`, changesTable("better", better)),
    others.length > 0 && card(t`Other changes`, changesTable("others", others)),
  ];
}

/** One skill at one version. `score` is null where it is absent or unverified, and `verdict` where none was saved.
 * @typedef {{score: number | null, verdict?: string, proof?: ProofCounts | null}} Point */

function pointsOverVersions() {
  /** @type {Map<string, Point[]>} */
  const all = new Map();
  const versions = report.history ?? [];
  versions.forEach((version, index) => {
    const standings = new Map(Object.entries(version.standings ?? {}));
    for (const [path, score] of Object.entries(version.scores)) {
      const { verdict, proof } = standings.get(path) ?? {};
      const point = { score: verdict === "unverified" ? null : (score ?? null), verdict, proof };
      all.set(path, (all.get(path) ?? versions.map(() => /** @type {Point} */ ({ score: null }))).fill(point, index));
    }
  });
  return all;
}

/** "79", "79 (1/2)" with the scripts that worked, or "?".
 * @type {(point: Point | undefined) => string} */
const pointText = (point) => {
  const { score, verdict, proof } = point ?? {};
  const worked = proof && total(proof) > 0 ? ` (${proof.worked}/${total(proof)}${proof.substituted ? "*" : ""})` : "";
  return verdict === "unverified" ? `?${worked}` : score == null ? t`absent` : `${score}${worked}`;
};

/** @param {Point[]} points */
function historyPlot(points) {
  const labels = (report.history ?? []).map((version) => version.label);
  const every = Math.ceil(labels.length / 6);
  /** @type {(index: number) => number} */
  const across = (index) => 40 + (380 * index) / Math.max(1, labels.length - 1);
  const placed = points
    .map((point, index) => ({ ...point, index, x: across(index), y: 100 - 0.8 * (point.score ?? 50), text: pointText(point) }))
    .filter(({ score, verdict }) => score != null || verdict === "unverified");
  const marks = placed.flatMap(({ score, verdict, index, x, y, text }) => {
    const title = shape("title", {}, `${labels[index]}: ${text}, ${word(verdict ?? "saved without a verdict")}`);
    return [
      score != null && shape("circle", { class: `mark ${verdict ?? "hollow"}`, cx: x, cy: y, r: 3.5 }, title),
      (score == null || text !== pointText(points[index - 1])) && shape("text", { x, y: y - 8, "text-anchor": "middle" }, text),
    ];
  });
  const trace = placed.flatMap(({ score, index, x, y }) => (score == null ? [] : `${points[index - 1]?.score == null ? "M" : "L"}${x},${y}`));
  return shape(
    "svg",
    { viewBox: "0 0 460 122", role: "img", "aria-label": labels.map((label, index) => `${label}: ${pointText(points[index])}`).join(", ") },
    ...[20, 100].map((y) => shape("line", { class: "axis", x1: 30, x2: 430, y1: y, y2: y })),
    shape("path", { class: "trace", d: trace.join(" ") }),
    ...marks,
    ...labels.map((label, index) => index % every === 0 && shape("text", { x: across(index), y: 117, "text-anchor": "middle" }, label.slice(0, 12))),
  );
}

function historyPage() {
  const all = [...pointsOverVersions()];
  const means = (report.history ?? []).map((_, index) => {
    const scores = all.flatMap(([, own]) => (own[index].verdict ? (own[index].score ?? []) : []));
    return { score: scores.length ? Math.round(scores.reduce((sum, score) => sum + score) / scores.length) : null, verdict: "mean" };
  });
  /** @type {(points: Point[]) => number} */
  const swing = (points) => {
    const scores = points.flatMap(({ score }) => score ?? []);
    return scores.length && Math.max(...scores) - Math.min(...scores);
  };
  /** @type {(points: Point[]) => boolean} */
  const hasMoved = (points) => new Set(points.filter(({ score, verdict }) => score != null || verdict).map(pointText)).size > 1;
  const moved = all.filter(([, points]) => hasMoved(points)).sort(([, a], [, b]) => swing(b) - swing(a));
  /** @type {(entry: [string, Point[]]) => HTMLElement} */
  const plot = ([path, points]) => make("section", { class: "card" }, make("h2", {}, skillsByPath.has(path) ? skillLink(path) : path), historyPlot(points));
  const leftOut = remark(t`The mean leaves out unverified skills, and scores that were saved without a verdict.`);
  return [
    make("h1", {}, t`History`),
    remark(t`${counted(moved.length, "skill")} changed in score or in how many scripts worked. Brackets show the scripts that worked, and ? marks an unverified skill.`),
    paged("history", moved, 60, (shown) => [make("div", { class: "columns" }, card(t`Mean score`, historyPlot(means), leftOut), ...shown.map(plot))]),
  ];
}
