// Named bars with their figures beside them. Plain elements: long names can be copied, and need no ECharts.
import { largest, sum } from "../data/arrays.js";
import { groupDigits } from "../data/format.js";
import { element } from "./dom.js";
import { foldedName } from "./name.js";

const MOST_BARS = 12;

/** @typedef {{size: number, color: string, isPale?: boolean, title?: string}} Piece */

/**
 * @typedef {object} Bar
 * @property {string} name
 * @property {string} [wholeName] where `name` is short for it
 * @property {string} [detail] under the name
 * @property {Piece[]} pieces
 * @property {string} value
 * @property {string} [remark]
 * @property {boolean} [isMarked]
 */

/**
 * @param {Piece[]} pieces
 * @param {number} fullSize
 */
export function track(pieces, fullSize) {
  const spans = pieces
    .filter(({ size }) => size > 0)
    .map(({ size, color, isPale = false, title = null }) =>
      element("span", {
        class: isPale && "pale",
        title,
        style: `width: ${(100 * size) / fullSize}%; background: ${color}`,
      }),
    );
  return element("div", { class: "track" }, spans);
}

/**
 * @param {Bar[]} bars
 * @param {number} [fullSize] the longest bar's, if not given
 */
export function barList(bars, fullSize) {
  const shown = bars.slice(0, MOST_BARS);
  fullSize ??= largest(shown.map((bar) => sum(bar.pieces.map((piece) => piece.size))));
  const items = shown.map(({ name, wholeName, detail, pieces, value, remark, isMarked = false }) =>
    element(
      "li",
      { class: isMarked && "culprit" },
      element(
        "div",
        { class: "name" },
        foldedName(name, wholeName),
        detail && element("small", {}, detail),
      ),
      track(pieces, fullSize),
      element("b", {}, value),
      element("small", {}, remark),
    ),
  );
  const rest = bars.length - shown.length;
  return element(
    "div",
    {},
    element("ul", { class: "bars" }, items),
    rest > 0 && element("p", { class: "caption" }, `${groupDigits(rest)} more in the table.`),
  );
}
