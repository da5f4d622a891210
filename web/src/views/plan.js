// A plan: its layouts one at a time, with how to launch them. Their ranking is in described.js.
import { groupDigits, sayCount, sayShare, sayTime, sayValue } from "../data/format.js";
import { table } from "../data/report.js";
import { card, goTo } from "../ui/card.js";
import { element, prose } from "../ui/dom.js";
import { splitBar } from "../ui/split_bar.js";

/** @import { Row } from "../data/table.js" */

const PARTS = [
  "forward",
  "backward",
  "recompute",
  "dp_comm",
  "tp_comm",
  "ep_comm",
  "cp_comm",
  "pp_comm",
  "bubble",
];

const layouts = table("predictions");
const launches = [...table("launch_flags").rows, ...table("layout_flags").rows];
/** The one that --row names. */
const askedRow = launches[0]?.row ?? 1;

/** @param {Row} layout */
function sayLayout(layout) {
  const axes = ["dp", "tp", "pp", "vpp", "cp", "ep"].filter((axis) => layout[axis] > 1);
  return axes.map((axis) => `${axis.toUpperCase()} ${layout[axis]}`).join(", ") || "one device";
}

/** @param {Row} layout */
function sayFit({ mfu, memory_bytes, limit_bytes, fit }) {
  const [peak, limit] = [memory_bytes, limit_bytes].map((bytes) => sayValue(bytes, "GiB"));
  return `${sayShare(mfu)} MFU, and ${peak} of ${limit} at the peak${fit === "tight" ? ", which is tight" : ""}.`;
}

const partsOf = (/** @type {Row} */ layout) => splitBar(PARTS, (part) => layout[`${part}_ns`]);

/** @returns {import("./headline.js").Headline | null} */
export function planHeadline() {
  const [search] = table("search").rows;
  if (!search) return null;
  const facts = [
    search.model,
    `${search.gpus} × ${search.device}`,
    `${groupDigits(search.fitting)} of ${sayCount(search.layouts, "layout")} fit`,
  ];
  if (!search.fitting) return { facts, title: "No layout fits in memory" };
  // A table that was cut to fit may have lost the row.
  const layout = layouts.row(askedRow <= layouts.length ? askedRow - 1 : 0);
  const subject = layout.row === 1 ? "The best layout" : `Row ${layout.row}`;
  const error =
    search.time_error === null
      ? "without a calibration for this cluster"
      : `off by ${sayShare(search.time_error)} on runs held out`;
  return {
    facts,
    title: `${subject} is ${sayLayout(layout)}, at ${sayTime(layout.time_ns)} a step`,
    detail: `${sayFit(layout)} These are estimates, ${error}.`,
    figure: partsOf(layout),
  };
}

/**
 * Lines break before a flag, and not at its hyphens.
 * @param {string} text
 */
function unbroken(text) {
  if (!text.startsWith("--")) return text;
  return text.split(/( )(?=--)/).map((piece, i) => (i % 2 ? piece : element("span", {}, piece)));
}

/** @param {number} row */
function flagsOf(row) {
  const launch = launches.find((each) => each.row === row);
  if (!launch) {
    const text = `This page has flags for the first ${table("layout_flags").length} rows. \`--row ${row}\` gives those of this one.`;
    return [element("p", { class: "notice" }, prose(text))];
  }
  const { framework, environment, flags, caveat } = launch;
  return [
    element("p", { class: "caption" }, `For ${framework}:`),
    ...[environment, flags].map((text) => text && element("pre", {}, unbroken(text))),
    caveat && element("p", { class: "notice" }, prose(caveat)),
  ];
}

const body = element("div");
const flagsCard = card({ id: "launch-flags", title: "Flags" }, body);

/** @param {number} row */
function showLayout(row) {
  const layout = row <= layouts.length && layouts.row(row - 1);
  const about =
    layout && `${sayLayout(layout)}, at ${sayTime(layout.time_ns)} a step. ${sayFit(layout)}`;
  flagsCard.element.querySelector("h3")?.replaceChildren(`Flags for row ${row}`);
  const parts = layout && row !== askedRow && partsOf(layout);
  body.replaceChildren(element("div", {}, element("p", {}, about), flagsOf(row), parts));
}

/**
 * The number of a layout, which leads to its flags if the page is a plan's.
 * @param {number} row
 */
export function layoutLink(row) {
  if (!launches.length) return `${row}`;
  const onclick = goTo(flagsCard.element, () => showLayout(row));
  const about = { href: "#launch-flags", class: "of-row", "aria-label": `Flags for row ${row}` };
  return element("a", { ...about, onclick }, `${row}`);
}

export function launchFlags() {
  if (!launches.length) return null;
  showLayout(askedRow);
  return flagsCard;
}
