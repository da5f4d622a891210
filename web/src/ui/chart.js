// ECharts, with the page's look. A chart is drawn when it first comes near the screen.
import { element, swatch } from "./dom.js";
import { onThemeChange, themeColor } from "./theme.js";

/** @typedef {import("echarts").EChartsCoreOption} Option */

/** @type {typeof import("echarts") | undefined} */
const echarts = /** @type {any} */ (window).echarts;

export const hasCharts = Boolean(echarts);

function look() {
  const [text, muted, line] = ["text", "muted", "line"].map(themeColor);
  const fontFamily = getComputedStyle(document.body).fontFamily;
  const axis = {
    axisLine: { lineStyle: { color: line } },
    axisTick: { show: false },
    axisLabel: { color: muted, hideOverlap: true },
    splitLine: { lineStyle: { color: line } },
    splitArea: { show: false },
    nameTextStyle: { color: muted },
  };
  return {
    textStyle: { color: text, fontFamily },
    categoryAxis: axis,
    valueAxis: { ...axis, axisLine: { show: false } },
    logAxis: { ...axis, axisLine: { show: false } },
    tooltip: {
      backgroundColor: themeColor("card"),
      borderColor: line,
      textStyle: { color: text, fontFamily, fontSize: 13 },
    },
  };
}

/**
 * How far the last name on the x axis may reach beyond it, in pixels. ECharts makes room for the
 * names that it first picks, and then picks others.
 * @param {Option} option
 */
function overhang(option) {
  const { data: names = [] } = Object(option.xAxis);
  const halfCharacterPx = 3.5;
  return Math.max(12, names.length > 4 ? halfCharacterPx * names.at(-1).length : 0);
}

/**
 * @param {string} description for screen readers
 * @param {number} height in pixels; the styles keep it within the window
 * @param {(width: number, height: number) => Option} optionFor
 * @param {Record<string, (event: any) => void>} [listeners] for the events of ECharts
 */
export function chart(description, height, optionFor, listeners = {}) {
  const box = element("div", {
    class: "chart",
    role: "img",
    "aria-label": description,
    style: `height: ${height}px`,
  });
  /** @type {import("echarts").ECharts | undefined} */
  let drawn;

  function draw() {
    drawn?.dispose();
    drawn = echarts?.init(box, look());
    const option = optionFor(box.clientWidth, box.clientHeight);
    const grid = { left: 4, right: overhang(option), top: 12, bottom: 4, outerBoundsMode: "same" };
    for (const [name, listener] of Object.entries(listeners)) drawn?.on(name, listener);
    drawn?.setOption({ animation: false, ...option, grid: { ...grid, ...Object(option.grid) } });
  }
  const redraw = () => drawn && draw();

  const nearby = new IntersectionObserver(
    (entries) => !drawn && entries.some((entry) => entry.isIntersecting) && draw(),
    { rootMargin: "200px" },
  );
  nearby.observe(box);
  const fits = () =>
    drawn?.getWidth() === box.clientWidth && drawn.getHeight() === box.clientHeight;
  new ResizeObserver(() => fits() || redraw()).observe(box);
  onThemeChange(redraw);
  addEventListener("beforeprint", draw);
  const act = (/** @type {import("echarts").Payload} */ action) => drawn?.dispatchAction(action);
  return { element: box, redraw, act };
}

/**
 * @typedef {object} Tip
 * @property {string} title
 * @property {{label: string, value: string, color?: string}[]} lines
 */

/**
 * ECharts would take a string for markup, so it is given elements.
 * @param {"item" | "axis"} trigger
 * @param {(pointed: {dataIndex: number, seriesIndex: number, value: any}) => Tip} describe
 */
export function tooltip(trigger, describe) {
  return {
    trigger,
    confine: true,
    transitionDuration: 0,
    axisPointer: { type: "shadow" },
    formatter: (/** @type {any} */ pointed) => {
      const { title, lines } = describe(Array.isArray(pointed) ? pointed[0] : pointed);
      const rows = lines.map(({ label, value, color }) =>
        element(
          "div",
          {},
          element("span", {}, color && swatch(color), label),
          element("b", {}, value),
        ),
      );
      return element("div", { class: "tip" }, element("strong", {}, title), rows);
    },
  };
}

/**
 * @param {(value: number) => string} say
 * @param {object} [more]
 */
export function valueAxis(say, more) {
  // Ticks are round, so "200 ms" needs no decimals.
  const formatter = (/** @type {number} */ value) =>
    say(value).replace(/(\.\d*[1-9])0+\b|\.0+\b/, "$1");
  return { type: "value", splitNumber: 4, axisLabel: { formatter }, ...more };
}

/** @param {{label: string, color: string}[]} entries */
export function legend(entries) {
  const colors = new Map(entries.map(({ label, color }) => [label, color]));
  const items = [...colors].map(([label, color]) => element("li", {}, swatch(color), label));
  return element("ul", { class: "legend" }, items);
}

/** The height of a name on an axis, in pixels. */
export const NAME_PX = 15;

/**
 * An axis of names, with the marked ones in the colour of blame. Where there is room for only
 * `most`, the marked ones are the first to be shown.
 * @param {string[]} names
 * @param {number[]} marked positions
 * @param {number} [most]
 */
export function nameAxis(names, marked, most) {
  const [blame, muted] = ["blame", "muted"].map(themeColor);
  const markedNames = new Set(marked.map((position) => names[position]));
  const color = (/** @type {string} */ name) => (markedNames.has(name) ? blame : muted);
  if (!most) return { type: "category", data: names, axisLabel: { color } };
  const stride = Math.ceil(names.length / most);
  /** @type {number[]} */
  const shown = [];
  for (const position of [...marked, ...names.keys()])
    if (position >= 0 && shown.every((other) => Math.abs(other - position) >= stride))
      shown.push(position);
  const interval = (/** @type {number} */ position) => shown.includes(position);
  return { type: "category", data: names, axisLabel: { color, interval } };
}
