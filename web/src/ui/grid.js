// Any table, sortable and filterable, from its schema alone.
import { largest } from "../data/arrays.js";
import { capitalise, sayCount, sayName, sayValue } from "../data/format.js";
import { culprits } from "../data/report.js";
import { filterRows } from "../data/filter.js";
import { sortRows, unitOf } from "../data/query.js";
import { element, prose } from "./dom.js";

/** @import { Table } from "../data/table.js" */
/** @import { PackedColumn } from "../data/unpack.js" */

const [FIRST_ROWS, MORE_ROWS] = [10, 100];
const FITTING_COLUMNS = 12;
const LONGEST_PLAIN_TEXT = 32;

/** @typedef {Record<string, (value: any) => import("./dom.js").Child>} Links by column */

/**
 * A column says nothing if all its values are unknown, or are times of 0.
 * @param {Table} table
 * @param {PackedColumn} column
 */
function isBlank(table, { name, unit }) {
  return (
    table.length > 0 &&
    table.values(name).every((value) => value === null || (value === 0 && unit === "ns"))
  );
}

/**
 * @param {Table} table
 * @param {PackedColumn} column
 * @param {number} row
 * @param {Links} links
 */
function cell(table, column, row, links) {
  const value = table.values(column.name)[row];
  const text = sayValue(value, unitOf(table, column, row));
  if (column.words) {
    // A long text is cut until it has the focus.
    const long =
      text.length > LONGEST_PLAIN_TEXT && element("div", { class: "long", tabindex: 0 }, text);
    return element("td", { class: value === null ? "unknown" : null }, long || text);
  }
  const hasBar = column.name === "share" && value !== null;
  return element(
    "td",
    {
      class: `number${value === null ? " unknown" : ""}${hasBar ? " bar" : ""}`,
      style: hasBar && `--share: ${Math.min(1, value / largest(table.values("share"))) || 0}`,
      title:
        value !== null &&
        text !== `${value}` &&
        `${value} ${column.unit.replace("share", "").replace("GiB", "bytes")}`,
    },
    Object.hasOwn(links, column.name) ? links[column.name](value) : text,
  );
}

/**
 * @param {Table} table
 * @param {PackedColumn[]} shown
 */
function meanings(table, shown) {
  const entries = table.columns.flatMap((column) => [
    element("dt", {}, column.name),
    element(
      "dd",
      {},
      column.meaning,
      !shown.includes(column) && element("i", {}, " (not shown: 0 or unknown throughout)"),
    ),
  ]);
  return element(
    "details",
    { class: "meanings" },
    element("summary", {}, "What the columns mean"),
    element("dl", {}, entries),
  );
}

/**
 * @param {Table} table
 * @param {PackedColumn} column
 */
function isConstant(table, { name }) {
  const values = table.values(name);
  return values.length > 2 && values.every((value) => value === values[0]);
}

/**
 * A wide table says once what is the same in all its rows.
 * @param {Table} table
 * @param {PackedColumn[]} columns
 */
function constants(table, columns) {
  const facts = columns.map(
    (column) =>
      `${sayName(column.name)} ${sayValue(table.values(column.name)[0], unitOf(table, column, 0))}`,
  );
  return element("p", { class: "caption" }, `In every row: ${facts.join(" · ")}`);
}

export class Grid {
  #limit = FIRST_ROWS;
  /** @type {{name: string, descends: boolean} | undefined} */
  #order;
  /** @type {number[]} */
  #rows = [];
  #whyNone = "";

  /**
   * @param {Table} table
   * @param {Links} links
   */
  constructor(table, links) {
    this.table = table;
    this.links = links;
    const filled = table.columns.filter((column) => !isBlank(table, column));
    const lifted =
      filled.length > FITTING_COLUMNS ? filled.filter((column) => isConstant(table, column)) : [];
    this.columns = filled.filter((column) => !lifted.includes(column));
    this.headings = this.columns.map((column) => this.#heading(column));
    this.body = element("tbody");
    this.count = element("span", { class: "count", "aria-live": "polite" });
    this.more = element(
      "button",
      { onclick: () => this.#show(this.#limit + MORE_ROWS) },
      "Show more",
    );
    this.filter = element("input", {
      type: "search",
      placeholder: "Filter: words, column=value, column>value",
      "aria-label": `Filter the table ${table.name}`,
      hidden: table.length < 2,
      oninput: () => this.#select(),
    });
    const grid = element(
      "table",
      {},
      element("thead", {}, element("tr", {}, this.headings)),
      this.body,
    );
    this.element = element(
      "div",
      { class: "grid" },
      this.filter,
      lifted.length > 0 && constants(table, lifted),
      element("div", { class: "scroll", tabindex: 0 }, grid),
      element("footer", {}, this.count, this.more),
      table.losses && element("p", { class: "notice" }, prose(table.losses)),
      meanings(table, filled),
    );
    this.#select();
  }

  /** @param {string} filter */
  filterBy(filter) {
    this.filter.value = filter;
    this.#select();
  }

  /** @param {PackedColumn} column */
  #heading(column) {
    const button = element(
      "button",
      { onclick: () => this.#sortBy(column) },
      capitalise(sayName(column.name)),
    );
    return element(
      "th",
      { scope: "col", class: column.words ? null : "number", title: column.meaning },
      button,
    );
  }

  /**
   * Text starts from A, and numbers from the largest.
   * @param {PackedColumn} column
   */
  #sortBy(column) {
    const descends = this.#order?.name === column.name ? !this.#order.descends : !column.words;
    this.#order = { name: column.name, descends };
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[this.columns.indexOf(column)].setAttribute(
      "aria-sort",
      descends ? "descending" : "ascending",
    );
    this.#select();
  }

  #select() {
    ({ rows: this.#rows, whyNone: this.#whyNone } = filterRows(this.table, this.filter.value));
    if (this.#order) sortRows(this.table, this.#rows, this.#order);
    this.#show(this.#limit);
  }

  /** @param {number} limit */
  #show(limit) {
    const { table } = this;
    const ranks = table.values("rank");
    const shown = this.#rows.slice(0, (this.#limit = limit));
    this.body.replaceChildren(
      ...shown.map((row) =>
        element(
          "tr",
          { class: culprits.has(ranks[row]) && "culprit" },
          this.columns.map((column) => cell(table, column, row, this.links)),
        ),
      ),
    );
    this.more.hidden = shown.length === this.#rows.length;
    const matching = this.#rows.length < table.length ? "matching row" : "row";
    this.count.textContent =
      this.#whyNone ||
      `${this.more.hidden ? "" : `${shown.length} of `}${sayCount(this.#rows.length, matching)}`;
  }
}
