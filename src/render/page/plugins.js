// Plugins and marketplaces: whether each host installs them, their findings, and the runs of their hooks.
"use strict";

/** @typedef {import("./report").PluginReport} ScannedPlugin */

const plugins = report.plugins ?? [];

/** A plugin in the form in which findings and cases are shown.
 * @type {(plugin: ScannedPlugin) => Skill} */
const asSkill = (plugin) => /** @type {Skill} */ (/** @type {unknown} */ ({ ...plugin, path: `${PLUGIN}${plugin.path}`, reviewed: { decisions: plugin.decisions ?? [] } }));

/** @type {(plugin: ScannedPlugin, severity: string) => number} */
const faultCount = (plugin, severity) =>
  plugin.findings.filter((finding) => finding.severity === severity).length +
  (severity === "error" ? plugin.cases.filter((one) => one.blame === "skill").length : 0);

/** @type {(install: import("./report").PluginInstall, label: string) => HTMLElement} */
const installBadge = (install, label) => badge({ whole: "passed", partly: "warning", refused: "error" }[install.installs], label);

function pluginsPage() {
  const worstFirst = plugins.toSorted((a, b) => faultCount(b, "error") - faultCount(a, "error") || faultCount(b, "warning") - faultCount(a, "warning"));
  const rows = worstFirst.map((plugin) => {
    const own = new Map(plugin.installs.filter((install) => !install.borrowed).map((install) => [`${install.host}: ${word(install.installs)}`, install]));
    return [
      wide(make("a", { href: address("skill", asSkill(plugin).path) }, plugin.name), make("span", { class: "why" }, plugin.path)),
      make("div", {}, ...[...own].flatMap(([label, install]) => [installBadge(install, label), " "])),
      plugin.skills.length,
      faultCount(plugin, "error"),
      faultCount(plugin, "warning"),
      plugin.cases.length > 0 && t`${plugin.cases.filter((one) => one.outcome === "passed").length} of ${plugin.cases.length}`,
    ];
  });
  return [
    make("h1", {}, t`Plugins`),
    remark(t`A plugin has no score. Its faults still count for --fail-on, and in comparisons with a baseline.`),
    card(t`Plugins and marketplaces`, table([t`Plugin`, t`Installs`, t`Skills`, t`Errors`, t`Warnings`, t`Cases passed`], rows)),
  ];
}

function pluginsCard() {
  const text = summary.plugins;
  return text && card(t`Plugins`, make("p", {}, make("a", { href: address("plugins") }, text)));
}

/**
 * @param {string} path
 * @param {string} [kind] "case" or "finding"
 * @param {string} [id]
 */
function pluginPage(path, kind, id) {
  const plugin = plugins.find((one) => one.path === path);
  if (!plugin) return [make("h1", {}, t`No such plugin`), remark(t`This report has no plugin at ${path}.`)];
  const parts = asSkill(plugin);
  const installs = plugin.installs.map((install) => [
    install.borrowed ? t`${install.host}, using the manifest written for another agent program` : install.host,
    install.marketplace ? `${install.name}@${install.marketplace}` : install.name,
    installBadge(install, word(install.installs)),
    install.skills.length,
    wide(prose(install.reason ?? "")),
  ]);
  const findings = plugin.findings.map((finding) => findingView(parts, finding, kind === "finding" && id === finding.fingerprint));
  const cases = plugin.cases.map((one) => caseView(parts, one, kind === "case" && id === one.id, false));
  const skills = plugin.skills.filter((skill) => skillsByPath.has(skill));
  return [
    make("h1", {}, `${plugin.name} ${plugin.version ?? ""}`),
    remark([plugin.path, ...plugin.manifests].join(" · ")),
    installs.length > 0 && card(t`Installs`, table([t`Agent program`, t`Installed as`, t`Installs`, t`Skills`, ""], installs)),
    findings.length > 0 && card(t`Findings`, ...findings),
    cases.length > 0 && card(t`Cases`, ...cases),
    plugin.not_checked && card(t`Not checked`, ...plugin.not_checked.map((part) => make("p", {}, prose(part)))),
    skills.length > 0 && card(t`Skills`, fill(make("p"), {}, skills.flatMap((skill) => [skillLink(skill), " "]))),
  ];
}
