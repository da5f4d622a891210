// Who waits for whom in a job that hung: the culprits, and a column for each step away from them.
import { sayCount } from "../data/format.js";
import { table } from "../data/report.js";
import { card } from "../ui/card.js";
import { element } from "../ui/dom.js";

/** @import { Row } from "../data/table.js" */

const MOST_CULPRITS = 8;

/**
 * @param {string} role
 * @param {string} title
 * @param {(string | null)[]} lines
 */
function box(role, title, lines) {
  const details = lines.map((line) => line && element("small", {}, line));
  return element("div", { class: role }, element("b", {}, title), details);
}

/** @param {Row} row */
function culpritBox({ rank, kind, op, sequence, axis, members, where }) {
  const call = `${op ?? "call"}${sequence === null ? "" : ` #${sequence}`}`;
  const group = `${axis ? `${axis.toUpperCase()} group` : "group"} of ranks ${members}`;
  return box("culprit", `Rank ${rank}: ${kind}`, [`${call} in the ${group}`, where]);
}

/** @param {Row} row */
function victimBox({ ranks, count, call, waits_for, where }) {
  const title = count === 1 ? `Rank ${ranks} waits` : `Ranks ${ranks} wait`;
  return box("victim", waits_for ? `${title} for ${waits_for}` : title, [call, where]);
}

export function chainOfWaits() {
  const culprits = table("hangs").rows.filter((row) => row.role === "culprit");
  const links = table("hang_chain").rows;
  if (!culprits.length && !links.length) return null;
  const first = culprits.slice(0, MOST_CULPRITS).map(culpritBox);
  if (culprits.length > MOST_CULPRITS)
    first.push(box("culprit", `and ${culprits.length - MOST_CULPRITS} more`, []));
  const columns = [...new Set(links.map((row) => row.depth))].map((depth) =>
    element(
      "li",
      { class: depth === null ? "apart" : null },
      links.filter((row) => row.depth === depth).map(victimBox),
    ),
  );
  const caption = "Each arrow points from the ranks that wait to those that they wait for.";
  return card(
    { id: "chain-of-waits", title: table("hang_chain").title, caption },
    element("ol", { class: "chain" }, first.length > 0 && element("li", {}, first), columns),
  );
}

/** @returns {import("./headline.js").Headline | null} */
export function hangHeadline() {
  const hang = table("findings").rows.find((row) => row.id === "hang");
  const [heard] = table("flight_records").rows;
  if (!heard || (!hang && table("run").rows[0]?.ranks > 0)) return null;
  const facts = [`${sayCount(heard.dumps + heard.logged, "rank")} heard`];
  if (!hang) return { facts, title: "No sign of a hang" };
  return { facts, title: hang.cause ? `The job hung because of ${hang.subject}` : "The job hung" };
}
