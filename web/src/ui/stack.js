// Stacked bars, in the parts' colours.
import { sum } from "../data/arrays.js";
import { sayShare, sayTime } from "../data/format.js";
import { chart, legend, NAME_PX, nameAxis, tooltip, valueAxis } from "./chart.js";
import { element } from "./dom.js";
import { themeColor } from "./theme.js";
import { zoomingChart } from "./zoom.js";

const [MOST_LYING, MOST_WITHOUT_ZOOM, MOST_AS_BARS] = [20, 64, 200];
const NEIGHBOURS = 20;
const AXIS_PX = 44;

/**
 * @typedef {object} Stack
 * @property {string} description
 * @property {string[]} names of the bars
 * @property {{label: string, color: string, values: () => number[]}[]} layers their values are wanted only once the chart is seen
 * @property {number[]} [marked] positions of bars to point at
 * @property {boolean} [stands] even if there are few bars
 */

/**
 * @param {Stack} stack
 * @param {number} bar
 */
function describeBar({ names, layers }, bar) {
  const total = sum(layers.map((layer) => layer.values()[bar]));
  const lines = layers.flatMap(({ label, color, values }) => {
    const value = values()[bar];
    return value ? [{ label, color, value: `${sayTime(value)} · ${sayShare(value / total)}` }] : [];
  });
  return { title: names[bar], lines: [...lines, { label: "in all", value: sayTime(total) }] };
}

/**
 * A rank among a thousand is less than a pixel wide.
 * @param {Stack} stack
 */
function pointers({ names, marked = [] }) {
  const color = themeColor("blame");
  const label = {
    color,
    fontWeight: "bold",
    formatter: (/** @type {any} */ line) => names[line.value],
  };
  // More than one name would overlap, and a centred one would leave the chart at its ends.
  const data = marked.slice(0, 3).map((bar, index) => ({
    xAxis: bar,
    label: { show: index === 0, align: bar < names.length / 2 ? "left" : "right" },
  }));
  // Behind the bars, so that it does not hide the one that it points at.
  return { silent: true, z: 1, symbol: "none", lineStyle: { color, type: "solid" }, label, data };
}

/**
 * Bars that are narrower than a few pixels shimmer, so many become areas. Stepped areas that are
 * stacked leave gaps; instead each reaches down to 0, and the lower ones are painted over it.
 * @param {Stack} stack
 */
function areas({ names, layers }) {
  const look = {
    type: "line",
    step: "middle",
    symbol: "none",
    lineStyle: { width: 0 },
    areaStyle: { opacity: 1 },
  };
  let tops = names.map(() => 0);
  return layers
    .map(({ color, values }) => ({
      ...look,
      color,
      data: (tops = tops.map((top, bar) => top + values()[bar])),
    }))
    .reverse();
}

/**
 * @param {Stack} stack
 * @param {boolean} lies
 */
function bars({ names, layers }, lies) {
  const barCategoryGap = names.length > MOST_WITHOUT_ZOOM ? "10%" : "25%";
  const look = { type: "bar", stack: "all", barMaxWidth: lies ? 20 : 56, barCategoryGap };
  return layers.map(({ color, values }) => ({ ...look, color, data: values() }));
}

/**
 * @param {Stack} stack
 * @param {boolean} lies
 */
function seriesOf(stack, lies) {
  return (stack.names.length > MOST_AS_BARS ? areas(stack) : bars(stack, lies)).map(
    (series, index) => ({
      ...series,
      emphasis: { disabled: true },
      markLine: index === 0 && !lies ? pointers(stack) : undefined,
    }),
  );
}

/**
 * A few bars lie, so that their names can be read; many stand.
 * @param {Stack} stack
 */
export function stackedBars(stack) {
  const count = stack.names.length;
  const lies = !stack.stands && count <= MOST_LYING;
  const wantedHeight = lies ? AXIS_PX + 28 * count : 280;
  /** @type {Parameters<typeof chart>[2]} */
  const optionFor = (width, height) => {
    const most = lies ? (height - AXIS_PX) / NAME_PX : undefined;
    const axes = [
      { ...nameAxis(stack.names, stack.marked ?? [], most), inverse: lies },
      valueAxis(sayTime, { splitNumber: lies && width < 500 ? 2 : 4 }),
    ];
    return {
      grid: { top: lies ? 4 : 24 },
      xAxis: axes[lies ? 1 : 0],
      yAxis: axes[lies ? 0 : 1],
      series: seriesOf(stack, lies),
      tooltip: tooltip("axis", ({ dataIndex }) => describeBar(stack, dataIndex)),
    };
  };
  const barSpan = 100 / (count - 1);
  const zooming =
    count > MOST_WITHOUT_ZOOM
      ? zoomingChart(stack.description, wantedHeight, optionFor, 2 * barSpan)
      : null;
  const drawn = zooming ?? chart(stack.description, wantedHeight, optionFor);
  /** @param {number} bar or -1 for all */
  const zoomTo = (bar) =>
    zooming?.show((bar - NEIGHBOURS) * barSpan, bar < 0 ? 100 : 2 * NEIGHBOURS * barSpan);
  return { element: element("div", {}, legend(stack.layers), drawn.element), zoomTo };
}
