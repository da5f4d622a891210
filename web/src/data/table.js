import { groupDigits } from "./format.js";
import { unpack } from "./unpack.js";

/** @import { PackedColumn } from "./unpack.js" */
/** @typedef {Record<string, any>} Row A value is a number, a string or null, as its schema says. */

/**
 * @typedef {object} PackedTable
 * @property {string} name
 * @property {string} title
 * @property {number} length rows in the page
 * @property {number} fullLength rows that the command found
 * @property {PackedColumn[]} columns
 */

/** One of the command's tables. Each column is unpacked when it is first read. */
export class Table {
  /** @type {Map<string, any[]>} */
  #values = new Map();
  /** @type {Row[] | undefined} */
  #rows;
  /** @type {Map<string, string> | undefined} */
  #shortNames;

  /** @param {PackedTable} packed */
  constructor({ name, title, length, fullLength, columns }) {
    this.name = name;
    this.title = title;
    this.length = length;
    this.fullLength = fullLength;
    this.columns = columns;
  }

  /** @param {string} name */
  column(name) {
    return this.columns.find((column) => column.name === name);
  }

  /**
   * All null if there is no such column.
   * @param {string} name
   */
  values(name) {
    let values = this.#values.get(name);
    if (!values) {
      const column = this.column(name);
      values = column ? unpack(column) : Array(this.length).fill(null);
      this.#values.set(name, values);
    }
    return /** @type {any[]} */ (values);
  }

  /** @param {number} index */
  row(index) {
    return Object.fromEntries(this.columns.map(({ name }) => [name, this.values(name)[index]]));
  }

  /** Handy, but slow for a table that grows with both ranks and steps. */
  get rows() {
    return (this.#rows ??= Array.from({ length: this.length }, (_, index) => this.row(index)));
  }

  /**
   * A value of the column `name`, as src/render/short_names.c shortens it.
   * @param {string} name
   */
  shortName(name) {
    const { words = [], shortWords = {} } = this.column("name") ?? {};
    this.#shortNames ??= new Map(
      Object.entries(shortWords).map(([i, short]) => [words[+i], short]),
    );
    return this.#shortNames.get(name) ?? name;
  }

  /** What was given up to keep the page small, in words; or "". */
  get losses() {
    const losses = [
      this.length < this.fullLength &&
        `holds ${groupDigits(this.length)} of its ${groupDigits(this.fullLength)} rows`,
      this.columns.some((column) => column.rounded) && "is rounded to four significant digits",
    ].filter(Boolean);
    if (!losses.length) return "";
    return (
      `To keep the page small, the table ${this.name} ${losses.join(" and ")}. ` +
      `\`--format csv --table ${this.name}\` gives it in full.`
    );
  }
}
