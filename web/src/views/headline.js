// The top of the page. For a run: what it is, how long a step takes, and where that goes.
import { sayCount, sayShare, sayTime } from "../data/format.js";
import { meanStep, steps, usedParts } from "../data/ledger.js";
import { report, table, tables } from "../data/report.js";
import { splitBar } from "../ui/split_bar.js";
import { diffHeadline } from "./diff.js";
import { hangHeadline } from "./hangs.js";
import { inputHeadline } from "./input.js";
import { memoryHeadline } from "./memory.js";
import { metricsHeadline } from "./metrics.js";
import { planHeadline } from "./plan.js";
import { systemHeadline } from "./system.js";
import { validationHeadline } from "./validation.js";

/**
 * @typedef {object} Headline
 * @property {(string | false | null)[]} facts about the subject
 * @property {string} title the answer
 * @property {string} [detail]
 * @property {HTMLElement} [figure]
 */

/** @param {import("../data/table.js").Row} run */
function factsOf({ format, ranks, world_size, layout, device, hosts, steps: count }) {
  return [
    format,
    ranks > 0 &&
      (world_size > ranks
        ? `${ranks} of ${sayCount(world_size, "rank")}`
        : sayCount(ranks, "rank")),
    layout?.replaceAll(",", ", "),
    device,
    hosts > 1 && sayCount(hosts, "host"),
    ranks > 0 && (count === null ? "no steps marked" : sayCount(count, "step")),
  ];
}

function saySpread() {
  const step = table("usual_step").rows.find((row) => row.name === "step");
  if (!step || sayTime(step.min_ns) === sayTime(step.max_ns)) return "";
  return `On average. The median is ${sayTime(step.p50_ns)}, and steps range from ${sayTime(step.min_ns)} to ${sayTime(step.max_ns)}.`;
}

/** @returns {Headline | null} */
function stepHeadline() {
  if (!meanStep) return null;
  const subject = table("run").rows[0]?.steps === null ? "The capture" : "A step";
  const compute = sayShare(meanStep.compute / meanStep.duration);
  const title = `${subject} takes ${sayTime(meanStep.duration)}, and ${compute} of it is compute`;
  return {
    facts: [],
    title,
    detail: saySpread(),
    figure: splitBar(usedParts, (part) => meanStep?.[part] ?? 0),
  };
}

/** @returns {Headline} */
function plainHeadline() {
  const step = table("usual_step").rows.find((row) => row.name === "step");
  if (step && step.mean_ns > 0)
    return {
      facts: [],
      title: `A step takes ${sayTime(step.mean_ns)}; where that time goes is unknown`,
      detail: saySpread(),
    };
  if (steps.length)
    return {
      facts: [],
      title: "Where the time goes is unknown",
      detail: "No step was recorded completely.",
    };
  return {
    facts: [],
    title:
      tables.find(({ name }) => name === report.answer)?.title ?? "Steps are not in this profile",
  };
}

/**
 * The first that the page has the tables for.
 * @returns {Headline}
 */
export function findHeadline() {
  if (report.isChosen) return { facts: [`stepscope ${report.command}`], title: tables[0].title };
  const ofCommand = diffHeadline() ?? planHeadline() ?? validationHeadline();
  if (ofCommand) return ofCommand;
  const found =
    hangHeadline() ??
    stepHeadline() ??
    systemHeadline() ??
    inputHeadline() ??
    metricsHeadline() ??
    memoryHeadline() ??
    plainHeadline();
  return { ...found, facts: [...table("run").rows.flatMap(factsOf), ...found.facts] };
}
