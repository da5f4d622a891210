// The findings, costliest first, each with links to the cards that show it.
import { sayName, sayShare, sayTime } from "../data/format.js";
import { meanStep } from "../data/ledger.js";
import { report, table } from "../data/report.js";
import { evidenceFor } from "../evidence.js";
import { goTo } from "../ui/card.js";
import { element, prose } from "../ui/dom.js";

/** @import { Row } from "../data/table.js" */
/** @import { Card } from "../ui/card.js" */

const FIRST_FINDINGS = 5;

/** @param {Row} finding */
function cost({ id, cost_ns }) {
  const whole = table("run").rows[0]?.steps === null ? "the capture" : "a step";
  const share = meanStep ? `${sayShare(cost_ns / meanStep.duration)} of ${whole}` : "each step";
  const label = id === "step_regression" ? "Slower by" : "Gain if fixed";
  return element(
    "div",
    { class: "cost" },
    cost_ns !== null && [
      element("span", { class: "label" }, label),
      element("b", {}, sayTime(cost_ns)),
      element("span", {}, share),
    ],
    element("span", { class: "tag", title: id }, sayName(id)),
  );
}

/**
 * @param {Row} finding
 * @param {Card[]} cards
 */
function links(finding, cards) {
  const made = evidenceFor(finding, cards).map(({ id, title, element: target, focus }) =>
    element("a", { href: `#${id}`, onclick: goTo(target, () => focus?.(finding)) }, title),
  );
  return made.length > 0 && element("p", { class: "links" }, element("span", {}, "Evidence"), made);
}

/**
 * @param {Row} finding
 * @param {Card[]} cards
 */
function findingCard(finding, cards) {
  const { id, message, evidence, advice } = finding;
  const text = element(
    "div",
    {},
    element("h3", {}, message),
    evidence && element("p", { class: "why" }, evidence),
    advice && element("p", { class: "advice" }, element("b", {}, "Try: "), prose(advice)),
    links(finding, cards),
  );
  return element("article", { class: "card finding", "data-id": id }, cost(finding), text);
}

/**
 * A finding that details another is told as part of that one.
 * @param {Row[]} rows
 */
function foldDetails(rows) {
  /** @type {Row[]} */
  const told = [];
  for (const row of rows) {
    const whole = told.find(({ id, cause }) => id === row.details && cause === "input");
    if (whole) {
      whole.evidence = `${row.message} ${row.evidence} ${whole.evidence}`;
      whole.advice = row.advice;
    } else told.push({ ...row });
  }
  return told;
}

/**
 * @param {Card[]} cards all that the page has
 * @returns {HTMLElement[]}
 */
export function findings(cards) {
  const made = foldDetails(table("findings").rows).map((finding) => findingCard(finding, cards));
  if (!made.length)
    return report.noFindings ? [element("p", { class: "card" }, prose(report.noFindings))] : [];
  if (made.length <= FIRST_FINDINGS + 1) return made;
  const rest = made.slice(FIRST_FINDINGS);
  const summary = element("summary", {}, `${rest.length} more findings`);
  return [...made.slice(0, FIRST_FINDINGS), element("details", { class: "rest" }, summary, rest)];
}
