// The table `steps`, summarised as the views need it.
import { groupBy } from "./arrays.js";
import { partLook } from "./palette.js";
import { table } from "./report.js";

/** The parts that add up to a step. Each has a column with `_ns` after its name. */
const PARTS = [
  "compute",
  "dp_wait",
  "tp_wait",
  "pp_wait",
  "cp_wait",
  "ep_wait",
  "other_comm",
  "copy",
  "input_wait",
  "compile",
  "idle",
];
/** Some formats record only transfers, so that waiting for other ranks shows as idle time. */
const idleIsWaiting = table("idle").rows.some((row) => row.cause === "peers" && row.mean_ns > 0);
const WAITS = [...PARTS.slice(1, 7), ...(idleIsWaiting ? ["idle"] : [])];

/** @typedef {Record<string, number>} Split nanoseconds for each part, and for `duration` */

/** @param {string | null} axis */
export function partOfAxis(axis) {
  return axis ? `${axis}_wait` : "other_comm";
}

export const steps = table("steps");

/** @param {string} wanted */
function rowsWithStatus(wanted) {
  const statuses = steps.values("status");
  return [...statuses.keys()].filter((row) => statuses[row] === wanted);
}

const okRows = rowsWithStatus("ok");
/** Their lengths are known, and their parts are not. */
export const incompleteRows = rowsWithStatus("incomplete");

/** Ranks whose steps could not be aligned are compared by the steps' own numbers. */
export const stepColumn = (okRows.length ? okRows : incompleteRows).some(
  (row) => steps.values("step")[row] !== null,
)
  ? "step"
  : "local_step";

/**
 * The rows for each value of a column, in ascending order of the values.
 * @param {number[]} rows
 * @param {string} column
 * @returns {[number, number[]][]}
 */
export function groupRows(rows, column) {
  const keys = steps.values(column);
  const groups = groupBy(rows, (row) => keys[row]);
  groups.delete(null);
  return [...groups].sort(([a], [b]) => a - b);
}

export const rowsByRank = groupRows(okRows, "rank");
export const rowsByStep = groupRows(okRows, stepColumn);

/**
 * @param {string} part or `duration`
 * @param {number[]} rows
 */
export function meanOf(part, rows) {
  const values = steps.values(`${part}_ns`);
  let total = 0;
  for (const row of rows) total += values[row];
  return total / rows.length;
}

/** @returns {Split} */
function findMeanStep() {
  // `usual_step` covers the rows that were cut too, but --table may leave it out.
  const stats = new Map(table("usual_step").rows.map((row) => [row.name, row.mean_ns]));
  const hasParts = ["step", ...PARTS].every((name) => stats.has(name));
  const mean = (/** @type {string} */ name) =>
    hasParts ? stats.get(name === "duration" ? "step" : name) : meanOf(name, okRows);
  return Object.fromEntries(["duration", ...PARTS].map((name) => [name, mean(name)]));
}

const found = findMeanStep();
/** Over all ranks; null if no step is complete. */
export const meanStep = found.duration > 0 && found.compute !== null ? found : null;

/** Those that take any time in this run. */
export const usedParts = PARTS.filter((part) => (meanStep?.[part] ?? 0) > 0);

/**
 * @typedef {object} Measure a sum of parts
 * @property {string} name
 * @property {string} label
 * @property {string[]} parts
 */

/**
 * What ranks can be compared by. All take equally long over a step, as they wait for each other;
 * a slow one shows in the time that it does not wait.
 * @type {Measure[]}
 */
export const measures = [
  {
    name: "own",
    label: "Time outside communication",
    parts: usedParts.filter((part) => !WAITS.includes(part)),
  },
  { name: "duration", label: "Step time", parts: ["duration"] },
  ...usedParts.map((part) => ({ name: part, label: partLook(part).label, parts: [part] })),
];

/**
 * @param {Measure} measure
 * @returns {(row: number) => number}
 */
export function measureRows(measure) {
  const columns = measure.parts.map((part) => steps.values(`${part}_ns`));
  return (row) => columns.reduce((total, values) => total + values[row], 0);
}

/**
 * The name of the measure in which a finding shows best.
 * @param {import("./table.js").Row} finding
 */
export function measureFor({ id, cause }) {
  if (cause === "input" || id === "input_bound") return "input_wait";
  return cause === "compute" ? "compute" : "own";
}
