// A table's filter: words, and comparisons such as `rank=3`, `DP wait > 5 ms` or `name="a b"`.
import { largest, smallest } from "./arrays.js";
import { readQuantity, sayName, sayValue, UNIT_PATTERN } from "./format.js";
import { unitOf } from "./query.js";

/** @import { Table } from "./table.js" */
/** @import { PackedColumn } from "./unpack.js" */

/**
 * @typedef {object} Term
 * @property {(row: number) => boolean} passes
 * @property {() => string} whyNone what to say if no row passes
 */

/** @type {Record<string, (order: number) => boolean>} */
const OPERATORS = {
  "<=": (order) => order <= 0,
  ">=": (order) => order >= 0,
  "!=": (order) => order !== 0,
  "==": (order) => order === 0,
  "=": (order) => order === 0,
  "<": (order) => order < 0,
  ">": (order) => order > 0,
};
const OPERATOR = Object.keys(OPERATORS).join("|");
const VALUE = `"[^"]*"?|[-+.,\\d]+\\s(?:${UNIT_PATTERN})(?!\\S)|\\S*`;

/** @type {(why: string) => Term} */
const refusal = (why) => ({ passes: () => false, whyNone: () => why });

/**
 * A word may be part of any text, or all of a number.
 * @param {Table} table
 * @param {string} typed
 * @returns {Term}
 */
function wordTerm(table, typed) {
  const wanted = typed.toLowerCase();
  const columns = table.columns.map(({ name, words, shortWords = {}, unit }) => {
    /** @type {unknown[]} */
    const matches =
      words?.filter((word, i) =>
        `${word}\n${shortWords[i] ?? ""}`.toLowerCase().includes(wanted),
      ) ?? (unit ? [] : [Number(wanted)]);
    return { values: table.values(name), matches: new Set(matches) };
  });
  const [, stranger] = typed.match(`^(.+?)\\s*(?:${OPERATOR})`) ?? [];
  const headings = table.columns.map(({ name }) => sayName(name)).join(", ");
  return {
    passes: (row) => columns.some(({ values, matches }) => matches.has(values[row])),
    whyNone: () =>
      stranger
        ? `This table has no column “${stranger}”. It has ${headings}.`
        : `No row holds “${typed}”.`,
  };
}

/**
 * @param {Table} table
 * @param {PackedColumn} column
 * @param {string} operator
 * @param {string} typed
 * @returns {Term}
 */
function textTerm(table, { name }, operator, typed) {
  if (/[<>]/.test(operator)) return refusal(`The column ${sayName(name)} is text: use = or !=.`);
  const values = table.values(name);
  const differs = (/** @type {number} */ row) =>
    `${values[row]}`.toLowerCase() !== typed.toLowerCase();
  return {
    passes: (row) => OPERATORS[operator](Number(differs(row))),
    whyNone: () =>
      `No row has ${sayName(name)} ${operator} “${typed}”. A word alone matches part of a text, and quotes keep spaces.`,
  };
}

/**
 * @param {Table} table
 * @param {PackedColumn} column
 */
function sayRange(table, column) {
  const values = table.values(column.name);
  const ends = [smallest(values), largest(values)];
  if (!Number.isFinite(ends[0])) return "It is unknown in every row.";
  const [least, most] = ends.map((end) => sayValue(end, column.unit));
  return least === most ? `It is always ${least}.` : `It runs from ${least} to ${most}.`;
}

/**
 * A quantity equals whatever the table shows as the same.
 * @param {Table} table
 * @param {PackedColumn} column
 * @param {string} operator
 * @param {string} typed
 * @param {boolean} isRaw whether the column was named with its unit, as in `total_ns`
 * @returns {Term}
 */
function numberTerm(table, column, operator, typed, isRaw) {
  const [heading, values] = [sayName(column.name), table.values(column.name)];
  const { value, kind } = readQuantity(typed);
  const example = sayValue(values.find(Boolean) ?? 1, column.unit);
  const fits = (/** @type {number} */ row) =>
    !kind || readQuantity(sayValue(1, unitOf(table, column, row))).kind === kind;
  const lacksUnit = !kind && value !== 0 && column.unit === "ns" && !isRaw;
  if (Number.isNaN(value) || lacksUnit || (column.unit && !fits(0)))
    return refusal(`Compare ${heading} with a value such as ${example}.`);
  const orderOf = (/** @type {number} */ row) => {
    const unit = unitOf(table, column, row);
    return kind && sayValue(values[row], unit) === sayValue(value, unit) ? 0 : values[row] - value;
  };
  return {
    passes: (row) =>
      values[row] !== null &&
      (column.unit !== "" || fits(row)) &&
      OPERATORS[operator](orderOf(row)),
    whyNone: () => `No row has ${heading} ${operator} ${typed}. ${sayRange(table, column)}`,
  };
}

/**
 * A column goes by its name and by its heading, with spaces or underscores.
 * @param {PackedColumn} column
 */
function spellingsOf({ name }) {
  return [name, sayName(name)].map(spelling);
}

const spelling = (/** @type {string} */ text) => text.toLowerCase().replaceAll("_", " ");

/**
 * Where a text and a time share a heading, the value tells which is meant.
 * @param {Table} table
 * @param {string} named
 * @param {string} typed
 */
function findColumn(table, named, typed) {
  const all = table.columns.filter((column) => spellingsOf(column).includes(spelling(named)));
  const isTime = readQuantity(typed).kind === "time";
  return all.find(({ unit }) => (unit === "ns") === isTime) ?? all.at(0);
}

/**
 * @param {Table} table
 * @param {string} filter
 */
function termsOf(table, filter) {
  const known = table.columns
    .flatMap(spellingsOf)
    .map((text) => text.replace(/[^\w ]/g, "\\$&").replaceAll(" ", "[ _]"))
    .join("|");
  const pattern = new RegExp(`(?=\\S)(?:(${known}|\\w+)\\s*(${OPERATOR})\\s*)?(${VALUE})`, "gi");
  return [...filter.matchAll(pattern)].flatMap(([whole, named = "", operator, value]) => {
    const typed = value.replace(/^"|"$/g, "");
    const column = findColumn(table, named, typed);
    if (!column) return [wordTerm(table, named ? whole : typed)];
    if (!typed) return []; // it is still being typed
    if (column.words || typed === "null") return [textTerm(table, column, operator, typed)];
    return [numberTerm(table, column, operator, typed, /[ _]ns$/i.test(named))];
  });
}

/**
 * The positions of the rows that pass every term and, if there are none, why.
 * @param {Table} table
 * @param {string} filter
 */
export function filterRows(table, filter) {
  const terms = termsOf(table, filter);
  const all = [...Array(table.length).keys()];
  const rows = all.filter((row) => terms.every(({ passes }) => passes(row)));
  if (rows.length || !all.length) return { rows, whyNone: "" };
  const hopeless = terms.find(({ passes }) => !all.some(passes));
  return { rows, whyNone: hopeless?.whyNone() ?? "Each term matches rows, but none matches all." };
}
