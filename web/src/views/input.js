// An input pipeline as a tree of stages, from the consumer down to the sources.
import { largest } from "../data/arrays.js";
import { sayCount, sayShare, sayTime } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { card } from "../ui/card.js";
import { choose, chooser, element } from "../ui/dom.js";
import { gauge, gaugeTable } from "../ui/gauge.js";

/** @import { Row } from "../data/table.js" */

const [MOST_STAGES, MOST_INDENTS] = [60, 12];

const sayPercent = (/** @type {number} */ percent) => sayShare(percent / 100);

/** Each framework records only some of these. */
const GAUGES = [
  {
    column: "wait_ns",
    heading: "Consumer waits for it",
    part: "input_wait",
    say: sayTime,
    full: 0,
  },
  {
    column: "avg_cpu_pct_per_worker",
    heading: "CPU of one worker",
    part: "compute",
    say: sayPercent,
    full: 100,
  },
  {
    column: "queue_utilization_pct",
    heading: "Fill of its queue",
    part: "estimated",
    say: sayPercent,
    full: 100,
  },
];

/**
 * @param {Row} stage
 * @param {Row} pipeline
 */
function stageName({ label, depth }, { bottleneck, slow_stage }) {
  const role = label === bottleneck ? "bottleneck" : label === slow_stage && "slow";
  const style = `padding-left: ${14 * Math.min(depth, MOST_INDENTS)}px`;
  return element(
    "div",
    { class: "stage", style },
    label,
    role && element("span", { class: "tag" }, role),
  );
}

/** @param {Row} pipeline */
function stageTable(pipeline) {
  const stages = table("input_stages").rows.filter((stage) => stage.pipeline === pipeline.pipeline);
  const gauges = GAUGES.map((each) => ({
    ...each,
    most: largest(stages.map((stage) => stage[each.column])),
  })).filter(({ most }) => most >= 0);
  const rows = stages
    .slice(0, MOST_STAGES)
    .map((stage) => [
      stageName(stage, pipeline),
      `${stage.num_workers ?? "–"}`,
      ...gauges.map(({ column, part, say, full, most }) =>
        stage[column] === null
          ? "–"
          : gauge(
              [{ size: stage[column], color: partLook(part).color }],
              Math.max(full, most),
              say(stage[column]),
            ),
      ),
    ]);
  return [
    gaugeTable(["Stage", "Workers", ...gauges.map(({ heading }) => heading)], rows),
    stages.length > rows.length ? `${stages.length - rows.length} more in the table.` : "",
  ];
}

export function inputStages() {
  const pipelines = table("input_pipelines").rows;
  if (!pipelines.length || !table("input_stages").length) return null;
  const body = element("div");
  const show = () => body.replaceChildren(...stageTable(pipelines[controls.selectedIndex]));
  const choices = pipelines.map(({ pipeline, framework, rank }) => ({
    name: `${pipeline}`,
    label: `${pipeline}: ${framework}${rank === null ? "" : `, rank ${rank}`}`,
  }));
  const controls = chooser("Which pipeline", choices, show);

  /** @param {Row} finding */
  function focus({ subject, rank }) {
    const slow = pipelines.filter((each) => each.bottleneck !== null);
    const chosen =
      slow.find((each) => each.rank === rank && each.bottleneck === subject) ??
      slow.find((each) => each.bottleneck === subject) ??
      slow[0];
    choose(controls, `${(chosen ?? pipelines[0]).pipeline}`);
  }
  focus({});
  const caption = "Data flows upwards: each stage feeds the one that it is indented under.";
  return card(
    {
      id: "input-stages",
      title: "The stages of the input pipeline",
      caption,
      controls: pipelines.length > 1 && controls,
      focus,
    },
    body,
  );
}

/** @returns {import("./headline.js").Headline | null} */
export function inputHeadline() {
  const pipelines = table("input_pipelines").rows;
  if (!pipelines.length) return null;
  const { bottleneck, batches, batch_ns } =
    pipelines.find((each) => each.bottleneck) ?? pipelines[0];
  return {
    facts: [sayCount(pipelines.length, "input pipeline"), batches !== null && `${batches} batches`],
    title: bottleneck
      ? `The input pipeline's bottleneck is ${bottleneck}`
      : "No bottleneck was found in the input pipeline",
    detail: `${batch_ns === null ? "" : `A batch comes every ${sayTime(batch_ns)}. `}Steps are not in this profile.`,
  };
}
