// One step of every rank on one clock: its own work, and its communication over that.
import { distinct, groupBy, largest, smallest, sum } from "../data/arrays.js";
import { sayCount, sayName, sayTime, sayValue } from "../data/format.js";
import { partOfAxis } from "../data/ledger.js";
import { partLook } from "../data/palette.js";
import { culprits, table } from "../data/report.js";
import { card } from "../ui/card.js";
import { legend, NAME_PX, nameAxis, tooltip, valueAxis } from "../ui/chart.js";
import { choose, chooser, element } from "../ui/dom.js";
import { themeColor } from "../ui/theme.js";
import { zoomingChart } from "../ui/zoom.js";

/** @import { Row } from "../data/table.js" */

const WAIT_OPACITY = 0.45;

const MARGINS_PX = 68;
const OWN_PARTS = ["compute", "copy", "input_wait", "idle"];

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const isWindow = (/** @type {Row} */ span) => span.kind === "step";
const isOwnWork = (/** @type {Row} */ span) => !("kind" in span);

/** @type {(shape: Box, fill: string, opacity?: number) => object} */
const rectangle = (shape, fill, opacity = 1) => ({ type: "rect", shape, style: { fill, opacity } });

/**
 * The order of its parts is not on record, so they share its height.
 * @param {Row} span
 * @param {Box} box
 */
function ownWorkShapes(span, box) {
  const total = sum(OWN_PARTS.map((part) => span[`${part}_ns`]));
  let y = box.y + box.height;
  return OWN_PARTS.filter((part) => span[`${part}_ns`] > 0).map((part) => {
    const height = (box.height * span[`${part}_ns`]) / total;
    return rectangle({ ...box, y: (y -= height), height }, partLook(part).color);
  });
}

/**
 * Waiting is pale. What runs mostly under compute costs little, and is thin.
 * @param {Row} span
 * @param {Box} box
 * @param {string} cardColor
 */
function operationShapes(span, box, cardColor) {
  const height = span.hidden_ns > span.duration_ns / 2 ? box.height / 3 : box.height;
  const shape = { ...box, height, width: Math.max(0.5, box.width) };
  const fill = partLook(partOfAxis(span.axis)).color;
  if (!(span.wait_ns > 0)) return [rectangle(shape, fill)];
  const waiting = { ...shape, width: (box.width * span.wait_ns) / span.duration_ns };
  return [rectangle(shape, fill), rectangle(waiting, cardColor, 1 - WAIT_OPACITY)];
}

/**
 * @param {Row[]} spans
 * @param {number[]} ranks
 */
function seriesOf(spans, ranks) {
  const [windowColor, cardColor] = ["wash", "card"].map(themeColor);
  /** @type {(span: Row, box: Box) => object[]} */
  const shapesOf = (span, box) => {
    if (isWindow(span)) return [rectangle(box, windowColor)];
    return isOwnWork(span) ? ownWorkShapes(span, box) : operationShapes(span, box, cardColor);
  };
  return {
    type: "custom",
    clip: true,
    progressive: 0,
    encode: { x: [0, 1], y: 2 },
    data: spans.map((span) => [
      span.start_ns,
      span.start_ns + span.duration_ns,
      ranks.indexOf(span.rank),
    ]),
    renderItem: (/** @type {any} */ { dataIndex }, /** @type {any} */ api) => {
      const [left, middle] = api.coord([api.value(0), api.value(2)]);
      const [right] = api.coord([api.value(1), api.value(2)]);
      const height = 0.8 * api.size([0, 1])[1];
      const box = { x: left, y: middle - height / 2, width: right - left, height };
      return {
        type: "group",
        emphasisDisabled: true,
        children: shapesOf(spans[dataIndex], box),
      };
    },
  };
}

/** @param {Row} span */
function describe(span) {
  /** @type {[string, string | number | null, string][]} */
  const facts = [
    ["group", span.group, ""],
    ["starts at", span.start_ns, "ns"],
    ["lasts", span.duration_ns, "ns"],
    ["waits for a later rank", span.wait_ns, "ns"],
    ["hidden by compute", span.hidden_ns, "ns"],
    ["size", span.bytes, "bytes"],
  ];
  for (const part of OWN_PARTS)
    facts.push([partLook(part).label, span[`${part}_ns`] || null, "ns"]);
  const what = isWindow(span)
    ? `step ${span.step}`
    : sayName(
        `${span.axis ?? ""} ${span.kind ?? (isOwnWork(span) ? "own work" : "communication")}`,
      ).trim();
  return {
    title: `rank ${span.rank} · ${what}`,
    lines: facts
      .filter(([, value]) => value !== null && value !== undefined)
      .map(([label, value, unit]) => ({ label, value: sayValue(value, unit) })),
  };
}

/**
 * @param {Row[]} spans
 * @param {number[]} ranks
 * @param {number} width
 * @param {number} height
 */
function optionFor(spans, ranks, width, height) {
  const names = ranks.map((rank) => `rank ${rank}`);
  const marked = [...culprits].map((rank) => ranks.indexOf(rank));
  const min = smallest(spans.map((span) => span.start_ns));
  const max = largest(spans.map((span) => span.start_ns + span.duration_ns));
  return {
    grid: { top: 4 },
    xAxis: valueAxis(sayTime, { min, max, splitNumber: width < 500 ? 3 : 6 }),
    yAxis: {
      ...nameAxis(names, marked, (height - MARGINS_PX) / NAME_PX),
      inverse: true,
      axisLine: { show: false },
    },
    series: seriesOf(spans, ranks),
    tooltip: tooltip("item", ({ dataIndex }) => describe(spans[dataIndex])),
  };
}

/**
 * @param {Row[]} spans
 * @param {number} shownRanks
 */
function sayLimits(spans, shownRanks) {
  const allRanks = table("ranks").fullLength;
  const leftOut = sum(spans.map((span) => span.left_out));
  const clocks = distinct(spans.map((span) => span.clock));
  return [
    shownRanks < allRanks &&
      `Shows ${shownRanks} of ${sayCount(allRanks, "rank")}: any culprits, ranks that wait for them, and an even sample.`,
    leftOut > 0 && `Leaves out the shortest ${sayCount(leftOut, "operation")}.`,
    clocks.includes("recorded") && "Some clocks could not be corrected, and are as recorded.",
    clocks.includes("shifted") &&
      "Some clocks are unrelated to the first rank's; their steps are drawn from its start.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function oneStep() {
  const overview = table("step_overview");
  if (overview.values("kind").every((kind) => kind === "step")) return null;
  const byChoice = groupBy(overview.rows, (span) => span.choice);
  const ranks = distinct(overview.values("rank"));
  const choices = [...byChoice].map(([name, [span]]) => ({
    name,
    label: `${name}: step ${span.step}`,
  }));
  const work = table("step_work").rows;
  /** In the order of painting. */
  const chosen = () => {
    const spans = byChoice.get(controls.value) ?? [];
    const own = work.filter((span) => span.choice === controls.value);
    return [...spans.filter(isWindow), ...own, ...spans.filter((span) => !isWindow(span))];
  };
  const limits = element("p", { class: "caption" });
  const update = () => {
    limits.textContent = sayLimits(chosen(), ranks.length);
    drawn.redraw();
  };
  const controls = chooser("Which step", choices, update);
  const height = MARGINS_PX + Math.min(32 * ranks.length, 480);
  const drawn = zoomingChart(overview.title, height, (...size) =>
    optionFor(chosen(), ranks, ...size),
  );
  update();

  const parts = distinct([
    ...OWN_PARTS.filter((part) => work.some((span) => span[`${part}_ns`] > 0)),
    ...overview.rows.map((span) => (isWindow(span) ? null : partOfAxis(span.axis))),
  ]);
  return card(
    {
      id: "one-step",
      title: overview.title,
      caption:
        "Between operations, heights are shares of the time. Of an operation, faint is waiting for a later rank, and thin is hidden under compute. The wheel zooms with Ctrl.",
      controls,
      focus: (finding) => choose(controls, finding.id === "random_pauses" ? "slowest" : "typical"),
    },
    legend(parts.map(partLook)),
    drawn.element,
    limits,
  );
}
