// What changed since a baseline, and scores over saved versions.
"use strict";

/** @type {(changes: import("./report").Change[]) => HTMLElement} */
const changesTable = (changes) =>
  table(
    ["Skill", "Change", ""],
    changes.slice(0, 2000).map((change) => {
      const deeper = change.finding ? ["finding", change.finding] : change.case ? ["case", change.case] : [];
      const name = skillsByPath.has(change.skill) || plugins.some((plugin) => PLUGIN + plugin.path === change.skill) ? skillLink(change.skill, ...deeper) : change.skill;
      const tone = change.regression ? "worse" : change.kind === "fixed-finding" ? "better" : "neutral";
      return [wide(name), badge(tone, change.regression ? "regression" : change.kind), wide(prose(change.message))];
    }),
  );

function changesPage() {
  const { changes = [], notices = [] } = report.comparison ?? {};
  const [worse, others] = [true, false].map((regression) => changes.filter((change) => change.regression === regression));
  return [
    make("h1", {}, changes.length ? `${counted(worse.length, "regression")} since the baseline` : "No change since the baseline"),
    ...notices.map((notice) => remark(`Note: ${notice}.`)),
    worse.length > 0 && card("Worse by the skill's fault", changesTable(worse)),
    others.length > 0 && card("Other changes", changesTable(others)),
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
  return verdict === "unverified" ? `?${worked}` : score == null ? "absent" : `${score}${worked}`;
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
    const title = shape("title", {}, `${labels[index]}: ${text}, ${verdict ?? "saved without a verdict"}`);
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
  const plots = moved
    .slice(0, 60)
    .map(([path, points]) => make("section", { class: "card" }, make("h2", {}, skillsByPath.has(path) ? skillLink(path) : path), historyPlot(points)));
  const leftOut = remark("It leaves out unverified skills, and scores that were saved without a verdict.");
  return [
    make("h1", {}, "History"),
    remark(`${counted(moved.length, "skill")} changed score or proof. In brackets are the scripts that worked; ? is unverified.`),
    make("div", { class: "columns" }, card("Mean score", historyPlot(means), leftOut), ...plots),
  ];
}
