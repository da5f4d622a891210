// The charts that the table `chart_points` describes.
import { groupBy } from "../data/arrays.js";
import { sayNumber } from "../data/format.js";
import { table } from "../data/report.js";
import { card } from "../ui/card.js";
import { chart, legend, tooltip, valueAxis } from "../ui/chart.js";

/** @import { Row } from "../data/table.js" */

const LARGEST_DOT_PX = 36;

/**
 * @param {Row[]} points of one series
 * @param {number} position an area is drawn over those that lie on it
 */
function seriesOf(points, position) {
  const { mark, color } = points[0];
  const data = points.map(({ x, y, size }) => [x, y, size]);
  const symbolSize = (/** @type {number[]} */ [, , size]) =>
    Math.max(5, LARGEST_DOT_PX * Math.sqrt(size));
  if (mark === "dot") return { type: "scatter", data, symbolSize, itemStyle: { color } };
  const look =
    mark === "area"
      ? { areaStyle: { color, opacity: 1 }, lineStyle: { width: 0 }, z: 40 - position }
      : { lineStyle: { color, width: 1.5 }, z: 41 };
  return { type: "line", data, symbol: "none", silent: true, ...look };
}

/**
 * @param {Row} about a row of `charts`
 * @param {number} position among those of its kind
 */
function pointsCard(about, position) {
  const own = table("chart_points").rows.filter((point) => point.chart === about.chart);
  const all = [...groupBy(own, (point) => point.series).values()];
  const axis = (/** @type {string} */ name) =>
    valueAxis(sayNumber, {
      type: about.scale === "log" ? "log" : "value",
      name,
      nameLocation: "middle",
    });
  const { element } = chart(about.title, 380, () => ({
    grid: { outerBoundsContain: "all" },
    xAxis: { ...axis(about.slot), ...(about.scale === "log" ? {} : { max: "dataMax" }) },
    yAxis: axis(about.axis),
    series: all.map(seriesOf),
    tooltip: tooltip("item", ({ seriesIndex, dataIndex }) => {
      const { series, label, x, y } = all[seriesIndex][dataIndex];
      return {
        title: `${series} ${label ?? ""}`,
        lines: [
          { label: about.axis, value: sayNumber(y) },
          { label: about.slot, value: sayNumber(x) },
        ],
      };
    }),
  }));
  return card(
    { id: `${about.kind}-chart${position || ""}`, title: about.title, caption: about.subtitle },
    legend(all.map(([{ series, color }]) => ({ label: series, color })).reverse()),
    element,
  );
}

/** @param {string} kind as in `charts` */
export function pointCharts(kind) {
  return () =>
    table("charts")
      .rows.filter((about) => about.kind === kind)
      .map(pointsCard);
}
