// What changed since a baseline, and scores over saved versions.
"use strict";

/** @type {(changes: import("./report").Change[]) => HTMLElement} */
const changesTable = (changes) =>
  table(
    ["Skill", "Change", ""],
    changes.slice(0, 2000).map((change) => {
      const deeper = change.finding ? ["finding", change.finding] : change.case ? ["case", change.case] : [];
      const name = skillsByPath.has(change.skill) ? skillLink(change.skill, ...deeper) : change.skill;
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

/** Each skill's score at each version. */
function scoresOverVersions() {
  /** @type {Map<string, (number | null)[]>} */
  const all = new Map();
  const versions = report.history ?? [];
  versions.forEach((version, index) => {
    for (const [path, score] of Object.entries(version.scores)) {
      all.set(path, (all.get(path) ?? versions.map(() => null)).fill(score ?? null, index));
    }
  });
  return all;
}

/** @param {(number | null)[]} scores */
function historyPlot(scores) {
  const labels = (report.history ?? []).map((version) => version.label);
  const every = Math.ceil(labels.length / 6);
  /** @type {(index: number) => number} */
  const across = (index) => 40 + (380 * index) / Math.max(1, labels.length - 1);
  const points = scores.flatMap((score, index) => (score == null ? [] : [{ score, index, x: across(index), y: 100 - 0.8 * score }]));
  const marks = points.flatMap(({ score, index, x, y }) => [
    shape("circle", { class: score ? "mark" : "mark fatal", cx: x, cy: y, r: 3.5 }, shape("title", {}, `${labels[index]}: ${score}`)),
    score !== scores[index - 1] && shape("text", { x, y: y - 8, "text-anchor": "middle" }, score),
  ]);
  return shape(
    "svg",
    { viewBox: "0 0 460 122", role: "img", "aria-label": labels.map((label, index) => `${label}: ${scores[index] ?? "absent"}`).join(", ") },
    ...[20, 100].map((y) => shape("line", { class: "axis", x1: 30, x2: 430, y1: y, y2: y })),
    shape("polyline", { class: "trace", points: points.map(({ x, y }) => `${x},${y}`).join(" ") }),
    ...marks,
    ...labels.map((label, index) => index % every === 0 && shape("text", { x: across(index), y: 117, "text-anchor": "middle" }, label.slice(0, 12))),
  );
}

function historyPage() {
  const all = [...scoresOverVersions()];
  const means = (report.history ?? []).map((_, index) => {
    const scores = all.flatMap(([, own]) => own[index] ?? []);
    return scores.length ? Math.round(scores.reduce((sum, score) => sum + score) / scores.length) : null;
  });
  /** @type {(scores: (number | null)[]) => number} */
  const swing = (scores) => Math.max(...scores.flatMap((score) => score ?? [])) - Math.min(...scores.flatMap((score) => score ?? []));
  const moved = all.filter(([, scores]) => swing(scores) > 0).sort(([, a], [, b]) => swing(b) - swing(a));
  const plots = moved
    .slice(0, 60)
    .map(([path, scores]) => make("section", { class: "card" }, make("h2", {}, skillsByPath.has(path) ? skillLink(path) : path), historyPlot(scores)));
  return [
    make("h1", {}, "History"),
    remark(`${counted(moved.length, "skill")} changed score. Each skill's own page has its plot too.`),
    make("div", { class: "columns" }, card("Mean score", historyPlot(means)), ...plots),
  ];
}
