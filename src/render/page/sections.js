// The capability map, the performance report and the self-check.
"use strict";

/** @typedef {import("./report").Capabilities} Capabilities */

/** @type {(heading: string, map: Record<string, Capabilities | undefined>, name: (key: string) => Child) => HTMLElement} */
const capabilityTable = (heading, map, name) => {
  const entries = Object.entries(map).flatMap(([key, found]) => (found ? [{ key, ...found }] : []));
  const states = entries.map((entry) => new Map(Object.entries(entry.scenarios)));
  const all = [...(states[0]?.keys() ?? [])];
  const tried = all.filter((kind, index) => index < 2 || states.some((state) => state.get(kind) !== "untested"));
  const rows = entries.map((entry, index) => [
    wide(name(entry.key)),
    ...tried.map((kind) => badge(String(states[index].get(kind)))),
    entry.look_at.map(word).join(", "),
    entry.most_fragile_api,
  ]);
  const untested = all.filter((kind) => !tried.includes(kind));
  const rest = untested.length > 0 && remark(t`Untested: ${untested.map(word).join(", ")}. Scan with --boundary to try them on the cases that have inputs or mocked web replies.`);
  return make("div", {}, table([heading, ...tried.map(word), t`Look at`, t`Most fragile API`], rows), rest);
};

function capabilitiesPage() {
  const { skills, tags, profiles } = report.capability_map;
  const weakFirst = Object.entries(skills).sort(([, a], [, b]) => (b?.look_at.length ?? 0) - (a?.look_at.length ?? 0));
  return [
    make("h1", {}, t`Capability map`),
    remark(weakFirst.length ? t`This shows which kinds of input and failure the skills cope with, and where to look when they do not.` : t`No case ran.`),
    Object.keys(tags).length > 0 && card(t`By tag`, capabilityTable(t`Tag`, tags, String)),
    weakFirst.length > 0 && card(t`By profile`, capabilityTable(t`Profile`, profiles, String)),
    weakFirst.length > 0 && card(t`By skill`, capabilityTable(t`Skill`, Object.fromEntries(weakFirst), skillLink)),
  ];
}

/** @typedef {{skill: Skill, one: Case, cold: number, warm: number | undefined}} Timing */

/** @param {Timing[]} timings */
function coldAgainstWarm(timings) {
  /** @type {(seconds: number) => number} */
  const along = (seconds) => (Math.log10(Math.min(100, Math.max(0.001, seconds))) + 3) / 5;
  /** @type {(cold: number, warm: number) => [number, number]} */
  const at = (cold, warm) => [55 + 520 * along(cold), 290 - 280 * along(warm)];
  /** @type {(from: [number, number], to: [number, number]) => Element} */
  const line = ([x1, y1], [x2, y2]) => shape("line", { class: "axis", x1, y1, x2, y2 });
  const grid = [0.001, 0.01, 0.1, 1, 10, 100].flatMap((tick) => [
    line(at(tick, 0), at(tick, 100)),
    line(at(0, tick), at(100, tick)),
    shape("text", { x: at(tick, 0)[0], y: 305, "text-anchor": "middle" }, tick),
    shape("text", { x: 50, y: at(0, tick)[1] + 4, "text-anchor": "end" }, tick),
  ]);
  const dots = timings.map(({ skill, one, cold, warm = 0 }) => {
    const [cx, cy] = at(cold, warm);
    const title = shape("title", {}, t`${skill.path} ${one.id}: cold ${cold} s, warm ${warm} s`);
    const dot = shape("circle", { class: `mark ${one.blame ?? one.outcome}`, cx, cy, r: 5, opacity: 0.75 }, title);
    return shape("a", { href: address("skill", skill.path, "case", one.id), tabindex: -1 }, dot);
  });
  const names = [
    shape("text", { x: 315, y: 322, "text-anchor": "middle" }, t`cold run, seconds`),
    shape("text", { transform: "translate(12 150) rotate(-90)", "text-anchor": "middle" }, t`slowest warm run, seconds`),
  ];
  const plot = shape("svg", { viewBox: "0 0 590 328", role: "img", "aria-label": t`Cold against warm times` }, ...grid, line(at(0, 0), at(100, 100)), ...names, ...dots);
  return card(t`First run (cold) against repeat runs (warm)`, remark(t`A case far below the diagonal is much slower on its first run than on later ones.`), plot);
}

function performancePage() {
  const timings = report.skills
    .flatMap((skill) => skill.cases.filter((one) => one.runs.length).map((one) => ({ skill, one })))
    .map(({ skill, one }) => {
      const [cold, ...later] = one.runs.map((run) => run.seconds);
      return { skill, one, cold, warm: one.origin === "declared" && later.length ? Math.max(...later) : undefined };
    })
    .sort((a, b) => b.cold - a.cold);
  const repeated = timings.filter(({ warm }) => warm !== undefined);
  /** @type {(timing: Timing) => Child[]} */
  const row = ({ skill, one, cold, warm }) => [wide(skillLink(skill.path, "case", one.id)), wide(one.id), cold.toFixed(2), warm?.toFixed(2) ?? "–", one.notes?.join("; ")];
  return [
    make("h1", {}, t`Performance`),
    remark(t`Times do not include installing packages, and do not affect any score. Cold is a case's first run, and warm is a repeat; only the cases in health.toml are repeated.`),
    repeated.length > 0 && coldAgainstWarm(repeated),
    timings.length ? card(t`Slowest cases`, pagedTable("timings", [t`Skill`, t`Case`, t`Cold (s)`, t`Warm (s)`, t`Note`], timings, row, 100)) : remark(t`No case ran.`),
  ];
}

function selfCheckPage() {
  const { ok, faults, canaries, profiles, rules } = report.self_check;
  /** @type {(valid: boolean) => HTMLElement} */
  const validity = (valid) => (valid ? badge("passed", t`valid`) : badge("failed", t`invalid`));
  /** @type {(parts: typeof rules) => Child[][]} */
  const rows = (parts) => parts.map((part) => [part.id, part.results, validity(part.input_valid), validity(part.output_valid)]);
  const sung = canaries.map((canary) => [canary.name, canary.expected, wide(canary.observed), validity(canary.ok)]);
  return [
    make("h1", {}, t`Self-check`, " ", ok ? badge("passed", t`ok`) : badge("failed", t`faults`)),
    remark(t`These are the checks that skillpulse runs on itself. No skill loses points for a fault that is listed here.`),
    faults.length > 0 && card(t`Faults`, table([t`Part`, t`Skill`, t`Fault`], faults.map((fault) => [fault.part, fault.skill, wide(fault.message)]))),
    canaries.length > 0 && card(t`Canaries: built-in cases with known results`, table([t`Canary`, t`Expected`, t`Observed`, ""], sung)),
    profiles.length > 0 && card(t`Profiles`, table([t`Profile`, t`Outputs judged`, t`Its definition is valid`, t`It judges its own samples correctly`], rows(profiles))),
    card(t`Rules`, table([t`Rule`, t`Findings`, t`It ran on every skill`, t`Each finding has a location`], rows(rules))),
  ];
}
