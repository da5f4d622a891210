// What src/render/html/page.c put in the page.
import { Table } from "./table.js";

/**
 * @typedef {object} Report
 * @property {string} version
 * @property {string} command
 * @property {string} answer the name of the command's main table
 * @property {string | null} noFindings what to say if there are none
 * @property {boolean} isChosen whether the user chose the tables
 * @property {import("./table.js").PackedTable} palette the table `colors`
 * @property {import("./table.js").PackedTable[]} tables
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const tables = report.tables.map((packed) => new Table(packed));

/**
 * Empty if the page has none of that name.
 * @param {string} name
 */
export function table(name) {
  return (
    tables.find((each) => each.name === name) ??
    new Table({ name, title: name, length: 0, fullLength: 0, columns: [] })
  );
}

/**
 * The rank that a finding blames, or else those of the stage that it blames.
 * @param {import("./table.js").Row} finding
 * @returns {number[]}
 */
export function ranksOf({ id, rank, stage }) {
  if (id !== "stage_imbalance") return rank === null ? [] : [rank];
  return table("ranks").rows.flatMap((row) => (row.pp === stage ? [row.rank] : []));
}

/** The ranks that findings blame, if there are others. */
export const culprits = new Set(
  table("ranks").length > 1 ? table("findings").rows.flatMap(ranksOf) : [],
);
