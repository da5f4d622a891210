// Small bars inside a table.
import { track } from "./bar_list.js";
import { element } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {import("./bar_list.js").Piece[]} pieces
 * @param {number} fullSize
 * @param {string} text
 */
export function gauge(pieces, fullSize, text) {
  return element("div", { class: "gauge" }, element("span", {}, text), track(pieces, fullSize));
}

/**
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows of cells, or of what goes in them
 */
export function gaugeTable(headings, rows) {
  // On a phone each cell carries its heading.
  const cellOf = (/** @type {Child | Child[]} */ content, /** @type {number} */ column) => {
    const cell = content instanceof HTMLTableCellElement ? content : element("td", {}, content);
    cell.dataset.heading = headings[column];
    return cell;
  };
  const head = element(
    "tr",
    {},
    headings.map((heading) => element("th", { scope: "col" }, heading)),
  );
  const body = rows.map((row) => element("tr", {}, row.map(cellOf)));
  const table = element(
    "table",
    { class: "gauges" },
    element("thead", {}, head),
    element("tbody", {}, body),
  );
  return element("div", { class: "scroll", tabindex: 0 }, table);
}
