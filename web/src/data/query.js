// Sorting a table's rows, and the units of its cells.

/** @import { Table } from "./table.js" */
/** @import { PackedColumn } from "./unpack.js" */

/** Where a table has a column `unit`, these are in it; the other numbers count things. */
const IN_UNIT = /^((new_)?total|total_per_s|value|mean|stddev|usual|baseline|limit|before|after)$/;

/**
 * @param {Table} table
 * @param {PackedColumn} column
 * @param {number} row
 * @returns {string}
 */
export function unitOf(table, column, row) {
  return column.unit || (IN_UNIT.test(column.name) && table.values("unit")[row]) || "";
}

const natural = new Intl.Collator("en", { numeric: true }).compare;

/**
 * Unknown values come last either way.
 * @param {Table} table
 * @param {number[]} rows
 * @param {{name: string, descends: boolean}} order
 */
export function sortRows(table, rows, { name, descends }) {
  const values = table.values(name);
  rows.sort((first, second) => {
    const [a, b] = [values[first], values[second]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (descends ? -1 : 1) * (a === b ? 0 : typeof a === "string" ? natural(a, b) : a - b);
  });
}
