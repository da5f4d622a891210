// The step's parts, for each rank and for each step.
import { largest } from "../data/arrays.js";
import {
  groupRows,
  incompleteRows,
  meanOf,
  meanStep,
  rowsByRank,
  rowsByStep,
  stepColumn,
  usedParts,
} from "../data/ledger.js";
import { partLook } from "../data/palette.js";
import { culprits, ranksOf } from "../data/report.js";
import { card } from "../ui/card.js";
import { stackedBars } from "../ui/stack.js";

/**
 * @param {[number, number[]][]} groups
 * @param {string} part
 * @param {string} [column] without its `_ns`
 */
function layerOf(groups, part, column = part) {
  /** @type {number[] | undefined} */
  let means;
  return {
    ...partLook(part),
    values: () => (means ??= groups.map(([, rows]) => meanOf(column, rows))),
  };
}

export function splitByRank() {
  const ranks = rowsByRank;
  if (!meanStep || ranks.length < 2) return null;
  const title = "The mean step of each rank";
  const caption = "Ranks wait for each other, so the slow one is the one that waits least.";
  const bars = stackedBars({
    description: title,
    names: ranks.map(([rank]) => `rank ${rank}`),
    layers: usedParts.map((part) => layerOf(ranks, part)),
    marked: ranks.flatMap(([rank], position) => (culprits.has(rank) ? [position] : [])),
  });
  return card(
    {
      id: "by-rank",
      title,
      caption,
      focus(finding) {
        const [blamed] = ranksOf(finding);
        bars.zoomTo(ranks.findIndex(([rank]) => rank === blamed));
      },
    },
    bars.element,
  );
}

function explainSteps() {
  if (!meanStep) return "These records give each step's length, and not where its time goes.";
  if (rowsByRank.length === 1) return "";
  if (stepColumn === "step")
    return "The mean over the ranks, for each step that all of them recorded.";
  return "The ranks' steps could not be aligned, so these are means over steps of the same number.";
}

export function splitOverSteps() {
  const groups = meanStep ? rowsByStep : groupRows(incompleteRows, stepColumn);
  if (groups.length < 2) return null;
  const title = "Step by step";
  const names = groups.map(([step]) => `step ${step}`);
  const layers = meanStep
    ? usedParts.map((part) => layerOf(groups, part))
    : [layerOf(groups, "measured", "duration")];
  const bars = stackedBars({ description: title, names, layers, stands: true });
  /** The findings that lead here are about steps that stand out, and the longest is one of them. */
  function focus() {
    const lengths = layerOf(groups, "measured", "duration").values();
    bars.zoomTo(lengths.indexOf(largest(lengths)));
  }
  return card({ id: "over-steps", title, caption: explainSteps(), focus }, bars.element);
}
