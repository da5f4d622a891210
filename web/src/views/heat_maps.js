// Where a measure is high: by rank and step, and by place in the layout.
import { ascending, distinct, sum } from "../data/arrays.js";
import { sayTime } from "../data/format.js";
import {
  measureFor,
  measureRows,
  measures,
  rowsByRank,
  rowsByStep,
  stepColumn,
  steps,
} from "../data/ledger.js";
import { culprits, table } from "../data/report.js";
import { card } from "../ui/card.js";
import { chart } from "../ui/chart.js";
import { choose, chooser } from "../ui/dom.js";
import { heatHeight, heatOption } from "../ui/heat.js";

/** @import { Row } from "../data/table.js" */
/** @import { Cell } from "../ui/heat.js" */

const [MOST_ROWS, MOST_COLUMNS] = [100, 100];

/**
 * @typedef {object} Axis
 * @property {string[]} names
 * @property {Map<number, number>} positions
 * @property {boolean} isBinned
 */

/**
 * Neighbours share a place where there are too many to see.
 * @param {string} noun
 * @param {number[]} keys ascending
 * @param {number} most
 * @returns {Axis}
 */
function axisOf(noun, keys, most) {
  const size = Math.ceil(keys.length / most);
  const names = Array.from({ length: Math.ceil(keys.length / size) }, (_, bin) => {
    const [first, last] = [keys[bin * size], keys[Math.min(keys.length, (bin + 1) * size) - 1]];
    return first === last ? `${noun} ${first}` : `${noun} ${first}–${last}`;
  });
  const positions = new Map(keys.map((key, index) => [key, Math.floor(index / size)]));
  return { names, positions, isBinned: size > 1 };
}

/** @typedef {(x: number, y: number, rank: number, ns: number) => void} Plot */

/**
 * Each cell shows the highest value that falls in it.
 * @param {Axis} across
 * @param {Axis} down
 * @param {(plot: Plot) => void} plotAll
 */
function cellsOf(across, down, plotAll) {
  /** @type {Map<number, Cell>} */
  const cells = new Map();
  plotAll((xKey, yKey, rank, ns) => {
    const [x, y] = [across.positions.get(xKey), down.positions.get(yKey)];
    if (x === undefined || y === undefined) return;
    const place = y * across.names.length + x;
    if (ns > (cells.get(place)?.ns ?? -1)) cells.set(place, { x, y, ns, rank });
  });
  return [...cells.values()];
}

/**
 * @param {object} map
 * @param {string} map.id
 * @param {string} map.title
 * @param {string} map.caption
 * @param {Axis} map.across
 * @param {Axis} map.down
 * @param {number[]} map.marked
 * @param {(plot: Plot, valueOf: (row: number) => number) => void} map.plotAll
 */
function heatCard({ id, title, caption, across, down, marked, plotAll }) {
  const controls = chooser("What the shade shows", measures, () => drawn.redraw());
  const drawn = chart(title, heatHeight(down.names.length), (width, height) => {
    const measure = measures[controls.selectedIndex];
    const cells = cellsOf(across, down, (plot) => plotAll(plot, measureRows(measure)));
    const describe = (/** @type {Cell} */ { x, y, ns, rank }) => ({
      title: distinct([`rank ${rank}`, down.names[y], across.names[x]]).join(" · "),
      lines: [{ label: measure.label, value: sayTime(ns) }],
    });
    return heatOption(
      { columns: across.names, rows: down.names, cells, marked, describe },
      width,
      height,
    );
  });
  const focus = (/** @type {Row} */ finding) => choose(controls, measureFor(finding));
  focus(table("findings").row(0));
  return card({ id, title, caption, controls, focus }, drawn.element);
}

export function rankByStep() {
  const [ranks, stepKeys] = [rowsByRank, rowsByStep];
  if (ranks.length < 2 || stepKeys.length < 2) return null;
  const across = axisOf(
    "step",
    stepKeys.map(([step]) => step),
    MOST_COLUMNS,
  );
  const down = axisOf(
    "rank",
    ranks.map(([rank]) => rank),
    MOST_ROWS,
  );
  const binned =
    across.isBinned || down.isBinned ? " Each cell shows the highest of its values." : "";
  return heatCard({
    id: "heat-map",
    title: "Ranks by step",
    caption: `A hot row is a slow rank; a hot column, a slow step; scattered cells, pauses or uneven data.${binned}`,
    across,
    down,
    marked: distinct([...culprits].map((rank) => down.positions.get(rank) ?? null)),
    plotAll(plot, valueOf) {
      const stepOf = steps.values(stepColumn);
      for (const [rank, rows] of ranks)
        for (const row of rows) plot(stepOf[row], rank, rank, valueOf(row));
    },
  });
}

export function layoutGrid() {
  const places = new Map(table("ranks").rows.map((row) => [row.rank, row]));
  const keysOf = (/** @type {string} */ axis) =>
    distinct(table("ranks").values(axis)).sort(ascending);
  // DP and PP where the job has both; else the next two axes that it has.
  const [wide, tall, ...hidden] = ["dp", "pp", "tp", "cp"].filter(
    (axis) => keysOf(axis).length > 1,
  );
  const ranks = rowsByRank;
  if (!tall || !ranks.length) return null;
  const [wideName, tallName] = [wide, tall].map((axis) => axis.toUpperCase());
  const down = axisOf(tallName, keysOf(tall), MOST_ROWS);
  const heavyStages = table("findings").rows.filter(
    ({ id }) => id === "stage_imbalance" && tall === "pp",
  );
  const shared = hidden.length ? " Each cell shows the highest of the ranks that share it." : "";
  return heatCard({
    id: "layout-grid",
    title: `The ${wideName} × ${tallName} grid`,
    caption: `The mean for one step. One hot cell is a slow worker${tall === "pp" ? "; a hot row, a heavy stage" : ""}.${shared}`,
    across: axisOf(wideName, keysOf(wide), 2 * MOST_COLUMNS),
    down,
    marked: distinct(heavyStages.map(({ stage }) => down.positions.get(stage) ?? null)),
    plotAll(plot, valueOf) {
      for (const [rank, rows] of ranks)
        plot(
          places.get(rank)?.[wide],
          places.get(rank)?.[tall],
          rank,
          sum(rows.map(valueOf)) / rows.length,
        );
    },
  });
}
