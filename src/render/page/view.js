// What the reader has done to a page. Filters live in its address, and the rest in the browser's history, so that Back restores both.
"use strict";

/** @typedef {{scroll: number, focus?: string, shown: Record<string, number>, open: Record<string, boolean>}} View */

/** @type {View} */
let view = { scroll: 0, shown: {}, open: {} };

const rememberView = () => history.replaceState({ ...view, scroll: scrollY }, "");

const parameters = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

/** An empty value takes its parameter out.
 * @type {(change: Record<string, string>) => void} */
const setParameters = (change) => {
  const all = Object.entries({ ...Object.fromEntries(parameters()), ...change }).filter(([, value]) => value);
  history.replaceState(history.state, "", all.length ? `#/?${new URLSearchParams(all)}` : "#/");
};

/** A part that opens and closes. Its body is built when it is first opened.
 * @type {(id: string, heading: Child[], body: () => Child[], isOpen?: boolean) => HTMLDetailsElement} */
const foldable = (id, heading, body, isOpen = false) => {
  const details = make("details", { class: "entry" }, make("summary", {}, ...heading));
  const fillOnce = () => details.open && details.children.length === 1 && fill(details, {}, body());
  details.open = view.open[id] ?? isOpen;
  details.ontoggle = () => {
    view.open[id] = details.open;
    fillOnce();
  };
  fillOnce();
  return details;
};

/** The first of many items, with a line that says how many are left and a button that shows more.
 * @template T
 * @param {string} id
 * @param {T[]} items
 * @param {number} first
 * @param {(shown: T[]) => Child[]} build
 */
function paged(id, items, first, build) {
  const holder = make("div");
  const draw = () => {
    const count = view.shown[id] ?? first;
    const more = make("button", {}, t`Show more`);
    more.onclick = () => {
      view.shown[id] = count + Math.max(500, count);
      draw();
      const next = holder.querySelector(`tbody tr:nth-child(${count + 1}) a, :scope > :nth-child(${count + 1}) :is(summary, a)`);
      if (next instanceof HTMLElement) next.focus();
    };
    const rest = items.length > count && make("p", { class: "soft more" }, t`Showing ${count.toLocaleString("en")} of ${items.length.toLocaleString("en")}.`, " ", more);
    holder.replaceChildren();
    fill(holder, {}, [...build(items.slice(0, count)), rest]);
  };
  draw();
  return holder;
}

/** @type {<T>(id: string, headings: Child[], items: T[], row: (item: T) => Child[], first?: number) => HTMLElement} */
const pagedTable = (id, headings, items, row, first = 200) => paged(id, items, first, (shown) => [table(headings, shown.map(row))]);
