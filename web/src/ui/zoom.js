// A chart that zooms along its x axis: by buttons, by a slider, and by the wheel with Ctrl.
// ECharts' own zoom inside a chart is not used, as it takes every turn of the wheel from the page.
import { chart } from "./chart.js";
import { element } from "./dom.js";
import { themeColor } from "./theme.js";

/** In percent of the axis, as all ranges here. */
const [WHOLE, LEAST_SPAN] = [100, 1e-4];
const WHEEL_PX_TO_DOUBLE = 300;

function slider() {
  const [accent, line] = ["accent", "line"].map(themeColor);
  return {
    type: "slider",
    filterMode: "weakFilter",
    height: 16,
    bottom: 8,
    brushSelect: false,
    showDataShadow: false,
    showDetail: false,
    borderColor: line,
    backgroundColor: "transparent",
    fillerColor: `${accent}22`,
    handleStyle: { color: accent, borderColor: accent },
  };
}

/**
 * @param {string} description
 * @param {number} height
 * @param {Parameters<typeof chart>[2]} optionFor
 * @param {number} [leastSpan]
 */
export function zoomingChart(description, height, optionFor, leastSpan = LEAST_SPAN) {
  let range = { start: 0, end: WHOLE };
  const drawn = chart(
    description,
    height,
    (...size) => {
      const option = optionFor(...size);
      const grid = { ...Object(option.grid), bottom: 36 };
      return { ...option, grid, dataZoom: { ...slider(), ...range } };
    },
    { datazoom: ({ start, end }) => (range = { start, end }) },
  );

  /**
   * @param {number} from
   * @param {number} span
   */
  function show(from, span) {
    const start = Math.max(0, Math.min(from, WHOLE - span));
    range = { start, end: Math.min(WHOLE, start + span) };
    drawn.act({ type: "dataZoom", ...range });
  }

  /**
   * @param {number} factor
   * @param {number} [fixed] the place that stays, as a share of the view
   */
  function scale(factor, fixed = 0.5) {
    const old = range.end - range.start;
    const span = Math.max(leastSpan, Math.min(WHOLE, old * factor));
    show(range.start + fixed * (old - span), span);
  }

  /** @param {number} views */
  const move = (views) =>
    show(range.start + views * (range.end - range.start), range.end - range.start);

  /** @param {WheelEvent} event */
  function onWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    scale(2 ** (event.deltaY / WHEEL_PX_TO_DOUBLE), event.offsetX / drawn.element.clientWidth);
  }
  drawn.element.addEventListener("wheel", onWheel, { passive: false });

  /** @type {[string, string, () => void][]} */
  const actions = [
    ["+", "Zoom in", () => scale(1 / 2)],
    ["−", "Zoom out", () => scale(2)],
    ["←", "Move left", () => move(-1 / 2)],
    ["→", "Move right", () => move(1 / 2)],
    ["Reset", "Reset zoom", () => show(0, WHOLE)],
  ];
  const buttons = actions.map(([text, label, onclick]) =>
    element("button", { type: "button", title: label, "aria-label": label, onclick }, text),
  );
  const all = element("div", {}, drawn.element, element("div", { class: "zoom" }, buttons));
  return { element: all, redraw: drawn.redraw, show };
}
