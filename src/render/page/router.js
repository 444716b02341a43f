// Shows the page that the address names, so that every view has a link.
"use strict";

/** @type {Map<string, {title?: string | false, build: (...parts: string[]) => Child[]}>} */
const PAGES = new Map([
  ["", { title: "Overview", build: () => overviewPage() }],
  ["verdict", { build: overviewPage }],
  ["skill", { build: skillPage }],
  ["plugins", { title: plugins.length > 0 && "Plugins", build: pluginsPage }],
  ["changes", { title: Boolean(report.comparison) && "Changes", build: changesPage }],
  ["history", { title: Boolean(report.history) && "History", build: historyPage }],
  ["capabilities", { title: "Capability map", build: capabilitiesPage }],
  ["performance", { title: "Performance", build: performancePage }],
  ["self-check", { title: "Self-check", build: selfCheckPage }],
]);

function addressParts() {
  try {
    return location.hash.slice(2).split("/").map(decodeURIComponent);
  } catch {
    return [""];
  }
}

function show() {
  const [name, ...parts] = addressParts();
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const links = [...PAGES].flatMap(([key, { title }]) =>
    title ? [make("a", { href: address(key), ...(key === name ? { "aria-current": "page" } : {}) }, title)] : [],
  );
  document.querySelector("nav")?.replaceChildren(...links);
  main.replaceChildren();
  fill(main, {}, PAGES.get(name)?.build(...parts) ?? overviewPage());
  document.title = `${main.querySelector("h1")?.textContent} · skillpulse`;
  const target = main.querySelector(name === "verdict" ? "#skills" : ".chosen");
  if (target instanceof HTMLElement) {
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  } else {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

addEventListener("hashchange", show);
show();
