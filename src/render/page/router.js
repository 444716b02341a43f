// Shows the page that the address names, so that every view has a link.
"use strict";

/** @type {Map<string, {title?: string | false, build: (...parts: string[]) => Child[]}>} */
const PAGES = new Map([
  ["", { title: t`Overview`, build: overviewPage }],
  ["log", { build: logPage }],
  ["skill", { build: skillPage }],
  ["plugins", { title: plugins.length > 0 && t`Plugins`, build: pluginsPage }],
  ["changes", { title: Boolean(report.comparison) && t`Changes`, build: changesPage }],
  ["history", { title: Boolean(report.history) && t`History`, build: historyPage }],
  ["capabilities", { title: t`Capability map`, build: capabilitiesPage }],
  ["performance", { title: t`Performance`, build: performancePage }],
  ["self-check", { title: t`Self-check`, build: selfCheckPage }],
]);

function addressParts() {
  try {
    return location.hash.slice(2).split("?")[0].split("/").map(decodeURIComponent);
  } catch {
    return [""];
  }
}

function show() {
  // Links of release 0.1.0 have this form.
  if (addressParts()[0] === "verdict") history.replaceState(null, "", `#/?verdict=${encodeURIComponent(addressParts()[1] ?? "")}`);
  const [name, ...parts] = addressParts();
  /** @type {View | null} */
  const earlier = history.state;
  view = earlier ?? { scroll: 0, shown: {}, open: {} };
  const main = /** @type {HTMLElement} */ (document.querySelector("main"));
  const links = [...PAGES].flatMap(([key, { title }]) =>
    title ? [make("a", { href: address(key), ...(key === name ? { "aria-current": "page" } : {}) }, title)] : [],
  );
  document.querySelector("nav")?.replaceChildren(...links);
  main.replaceChildren();
  fill(main, {}, PAGES.get(name)?.build(...parts) ?? overviewPage());
  document.title = `${main.querySelector("h1")?.textContent} · skillpulse`;
  const target = main.querySelector(parameters().size ? "#skills" : ".chosen");
  if (earlier) {
    ([...main.querySelectorAll("a")].find((link) => link.hash === earlier.focus) ?? main).focus({ preventScroll: true });
    scrollTo(0, earlier.scroll);
  } else if (target instanceof HTMLElement) {
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  } else {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

let pause = 0;
history.scrollRestoration = "manual";
// Browsers limit how often the history may be written.
addEventListener("scroll", () => {
  clearTimeout(pause);
  pause = setTimeout(rememberView, 200);
});
addEventListener("click", ({ target }) => {
  view.focus = (target instanceof Element && target.closest("a")?.getAttribute("href")) || undefined;
  rememberView();
});
addEventListener("hashchange", show);
show();
