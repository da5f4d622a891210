// A grid of cells, shaded by value.
import { largest, median, smallest } from "../data/arrays.js";
import { sayTime } from "../data/format.js";
import { NAME_PX, nameAxis, tooltip } from "./chart.js";
import { themeColor } from "./theme.js";

const MARGINS_PX = 60;

/**
 * @typedef {object} Cell
 * @property {number} x
 * @property {number} y
 * @property {number} ns
 * @property {number} rank the one that the value is from
 * @property {string} [place]
 */

/**
 * The scale spans at least a fifth of the usual value, so that noise does not look like a fault.
 * @param {Cell[]} cells
 */
function scaleOf(cells) {
  const values = cells.map((cell) => cell.ns);
  const min = smallest(values);
  const max = Math.max(largest(values), min + 0.2 * median(values), min + 1);
  return {
    min,
    max,
    dimension: 2,
    orient: "horizontal",
    right: 8,
    top: 4,
    itemWidth: 10,
    itemHeight: 110,
    padding: 0,
    hoverLink: false,
    text: [sayTime(max), sayTime(min)],
    textStyle: { color: themeColor("muted") },
    inRange: { color: ["heat-low", "heat-middle", "heat-high"].map(themeColor) },
  };
}

/**
 * @param {object} heat
 * @param {string[]} heat.columns
 * @param {string[]} heat.rows
 * @param {Cell[]} heat.cells
 * @param {number[]} heat.marked positions of rows to point at
 * @param {(cell: Cell) => import("./chart.js").Tip} heat.describe
 * @param {number} width
 * @param {number} height
 */
export function heatOption({ columns, rows, cells, marked, describe }, width, height) {
  const isRoomy = rows.length <= 16 && width / columns.length > 76;
  const bare = { type: "category", axisLine: { show: false } };
  return {
    grid: { top: 28 },
    xAxis: { ...bare, data: columns },
    yAxis: { ...bare, ...nameAxis(rows, marked, (height - MARGINS_PX) / NAME_PX), inverse: true },
    visualMap: scaleOf(cells),
    series: {
      type: "heatmap",
      data: cells.map(({ x, y, ns }) => [x, y, ns]),
      itemStyle: {
        borderColor: themeColor("card"),
        borderWidth: isRoomy ? 2 : rows.length <= 32 && columns.length <= 64 ? 1 : 0,
      },
      label: { show: isRoomy, formatter: (/** @type {any} */ cell) => sayTime(cell.value[2]) },
      emphasis: { disabled: true },
    },
    tooltip: tooltip("item", ({ dataIndex }) => describe(cells[dataIndex])),
  };
}

/** @param {number} rowCount */
export function heatHeight(rowCount) {
  return MARGINS_PX + Math.min(28 * rowCount, 420);
}
