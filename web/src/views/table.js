// A table in a card that folds. It is built when first opened.
import { sayCount } from "../data/format.js";
import { filterFor } from "../evidence.js";
import { element } from "../ui/dom.js";
import { Grid } from "../ui/grid.js";
import { layoutLink } from "./plan.js";

/** @import { Row } from "../data/table.js" */

/**
 * @param {import("../data/table.js").Table} table
 * @param {boolean} startsOpen
 * @returns {import("../ui/card.js").Card}
 */
export function tableCard(table, startsOpen) {
  const id = `table-${table.name}`;
  const summary = element(
    "summary",
    {},
    element("h3", {}, table.title),
    element(
      "span",
      { class: "count" },
      element("code", {}, table.name),
      sayCount(table.fullLength, "row"),
    ),
  );
  const folding = element(
    "details",
    { id, class: "card", ontoggle: () => folding.open && open() },
    summary,
  );
  /** @type {import("../ui/grid.js").Links} */
  const links = table.name === "predictions" ? { row: layoutLink } : {};
  /** @type {Grid | undefined} */
  let grid;
  function open() {
    folding.open = true;
    if (!grid) folding.append((grid = new Grid(table, links)).element);
    return grid;
  }
  if (startsOpen) open();
  const focus = (/** @type {Row} */ finding) => open().filterBy(filterFor(table.name, finding));
  return { id, title: `Table: ${table.title}`, element: folding, focus };
}
