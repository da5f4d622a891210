// The charts that the tables `charts` and `chart_*` describe. Each slot is a row here, with its
// tinted cells beside its bars, so that any number of slots can be read at any width.
import { distinct, groupBy, largest, sum } from "../data/arrays.js";
import { sayNumber } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { card } from "../ui/card.js";
import { legend } from "../ui/chart.js";
import { element } from "../ui/dom.js";
import { gauge, gaugeTable } from "../ui/gauge.js";
import { layoutLink } from "./plan.js";

/** @import { Row } from "../data/table.js" */

/**
 * @param {string} name of a table
 * @param {Row} chart
 */
function rowsOf(name, chart) {
  return table(name).rows.filter((row) => row.chart === chart.chart);
}

const heightOf = (/** @type {Row[]} */ stack) => sum(stack.map((piece) => piece.value));

/**
 * @param {Row[]} stack
 * @param {number} longest on its axis
 */
function bar(stack, longest) {
  const pieces = stack.map(({ part, value }) => {
    const { label, color } = partLook(part);
    return { size: value, color, title: `${label}: ${sayNumber(value)}` };
  });
  const height = heightOf(stack);
  return gauge(pieces, longest, height < 1000 ? height.toPrecision(4) : sayNumber(height));
}

/** @param {Row} cell */
function tintedCell({ text, tint, color }) {
  const style =
    tint !== null && `background: color-mix(in srgb, ${color} ${55 * tint}%, transparent)`;
  return element("td", { class: "tinted", style }, text ?? "–");
}

/** @param {Row} chart */
function slotTable(chart) {
  const cells = groupBy(rowsOf("chart_cells", chart), (cell) => cell.slot);
  const stacks = [
    ...groupBy(rowsOf("chart_bars", chart), (row) => `${row.slot} ${row.bar}`).values(),
  ];
  const longest = [0, 1].map((axis) =>
    largest(stacks.filter(([first]) => first.axis === axis).map(heightOf)),
  );
  const rows = rowsOf("chart_slots", chart).map(({ slot, label }) => {
    const bars = stacks
      .filter(([first]) => first.slot === slot)
      .map((stack) => bar(stack, longest[stack[0].axis]));
    return [
      chart.kind === "ranking" ? layoutLink(Number(label)) : label,
      bars,
      ...(cells.get(slot) ?? []).map(tintedCell),
    ];
  });
  const axes = chart.second_axis
    ? `${chart.axis} and ${chart.second_axis.toLowerCase()}, each on its own scale`
    : chart.axis;
  const headings = [chart.slot, axes, ...(cells.get(0) ?? []).map((cell) => cell.name)];
  return gaugeTable(headings, rows);
}

/** @param {Row} chart */
function chartCard(chart) {
  const looks = distinct(rowsOf("chart_bars", chart).map((row) => row.part)).map(partLook);
  const hasFlags = chart.kind === "ranking" && table("launch_flags").length > 0;
  const hint = hasFlags ? ". Choose a row for its flags." : "";
  return card(
    {
      id: `chart-${chart.chart}`,
      title: chart.title,
      caption: chart.subtitle
        ?.replace("on the left", "above")
        .replace("on the right", "below")
        .concat(hint),
    },
    legend(looks),
    slotTable(chart),
  );
}

/** The chart of ranks is a sample, to fit on paper; split.js draws them all. */
export function describedCharts() {
  return table("charts")
    .rows.filter((chart) => chart.kind !== "ranks" && chart.scale === null)
    .map(chartCard);
}
