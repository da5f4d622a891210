// System load: over time, by node, and the phases of the job.
import { distinct, groupBy, largest, sum } from "../data/arrays.js";
import { capitalise, sayCount, sayName, sayShare, sayTime } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { barList } from "../ui/bar_list.js";
import { card } from "../ui/card.js";
import { chart, legend, tooltip, valueAxis } from "../ui/chart.js";
import { choose, chooser } from "../ui/dom.js";

/** @import { Row } from "../data/table.js" */

/** Each has the colour of the part of a step that it bears on most. */
const MEASURES = [
  { name: "gpu", label: "GPU", part: "compute" },
  { name: "cpu", label: "CPU", part: "input_wait" },
  { name: "io_wait", label: "I/O wait", part: "copy" },
  { name: "gpu_memory", label: "GPU memory", part: "estimated", isMemory: true },
  { name: "memory", label: "Host memory", part: "measured", isMemory: true },
].map((measure) => ({ ...measure, color: partLook(measure.part).color }));

/**
 * @param {Row[]} stretches
 * @param {typeof MEASURES} measures
 * @param {number} width
 */
function historyOption(stretches, measures, width) {
  const middleOf = (/** @type {Row} */ stretch) => (stretch.start_ns + stretch.end_ns) / 2;
  const describe = (/** @type {Row} */ stretch) => ({
    title: `${sayTime(stretch.start_ns)} to ${sayTime(stretch.end_ns)}`,
    lines: measures
      .filter(({ name }) => stretch[name] !== null)
      .map(({ name, label, color }) => ({ label, color, value: sayShare(stretch[name]) })),
  });
  const end = largest(stretches.map((stretch) => stretch.end_ns));
  return {
    xAxis: valueAxis(sayTime, {
      max: end,
      splitNumber: width < 500 ? 3 : 6,
      splitLine: { show: false },
    }),
    yAxis: valueAxis(sayShare, { min: 0, max: 1, interval: 0.25 }),
    series: measures.map(({ name, color, isMemory }, position) => ({
      type: "line",
      z: 10 - position,
      color,
      symbolSize: 3,
      symbol: "circle",
      lineStyle: { type: isMemory ? "dashed" : "solid" },
      emphasis: { disabled: true },
      data: stretches.map((stretch) => [middleOf(stretch), stretch[name]]),
    })),
    tooltip: {
      ...tooltip("axis", ({ dataIndex }) => describe(stretches[dataIndex])),
      axisPointer: { type: "line" },
    },
  };
}

/** All nodes, each node, and whatever else findings name. */
function historiesBySubject() {
  const ofNodes = groupBy(table("utilization_history").rows, (row) => row.node ?? "All nodes");
  return new Map([...ofNodes, ...groupBy(table("subject_history").rows, (row) => row.subject)]);
}

export function loadOverTime() {
  const { title } = table("utilization_history");
  const histories = historiesBySubject();
  const [overall = []] = histories.values();
  const measures = MEASURES.filter(({ name }) => overall.some((row) => row[name] !== null));
  if (!measures.length) return null;
  const choices = [...histories.keys()].map((name) => ({ name, label: name }));
  const controls = chooser("Which node or GPU", choices, () => drawn.redraw());
  const drawn = chart(title, 260, (width) =>
    historyOption(histories.get(controls.value) ?? [], measures, width),
  );
  /** @param {Row} finding whose subject may be a list */
  const focus = ({ subject }) =>
    choose(
      controls,
      subject.split(", ").find((/** @type {string} */ name) => histories.has(name)) ??
        choices[0].name,
    );
  const [first] = table("findings").rows;
  if (first) focus(first);
  return card(
    {
      id: "load-over-time",
      title,
      caption:
        "Means over the cores and GPUs, from the first sample. A GPU is shown with its node's cores.",
      controls: choices.length > 1 && controls,
      focus,
    },
    legend(measures),
    drawn.element,
  );
}

export function loadByNode() {
  const bars = table("utilization").rows.flatMap(({ node, measure, mean, p50, p95 }) =>
    MEASURES.filter(({ name }) => name === measure).map(({ label, color }) => ({
      name: `${node}: ${label}`,
      pieces: [{ size: mean, color }],
      value: sayShare(mean / 100),
      remark: `median ${sayShare(p50 / 100)}, p95 ${sayShare(p95 / 100)}`,
    })),
  );
  return bars.length
    ? card({ id: "load-by-node", title: "Mean utilization of each node" }, barList(bars, 100))
    : null;
}

export function jobPhases() {
  const phases = table("job_phases").rows.filter(
    (row) => row.name !== "job" && row.duration_ns !== null,
  );
  if (!phases.length) return null;
  const bars = phases.map(({ name, start_ns, duration_ns, share }) => ({
    name: capitalise(sayName(name)),
    pieces: [
      { size: start_ns, color: "transparent" },
      {
        size: duration_ns,
        color: partLook(name === "training_loop" ? "compute" : "measured").color,
      },
    ],
    value: sayTime(duration_ns),
    remark: share === null ? "" : `${sayShare(share)} of the job`,
  }));
  return card({ id: "job-phases", title: "The phases of the job" }, barList(bars));
}

export function frameworkTime() {
  const events = [...table("framework_time").rows].sort((a, b) => b.total_ns - a.total_ns);
  if (!events.length) return null;
  const bars = events.map(({ process, name, calls, total_ns }) => ({
    name: distinct([process, name]).join(": "),
    pieces: [{ size: total_ns, color: partLook("measured").color }],
    value: sayTime(total_ns),
    remark: sayCount(calls, "call"),
  }));
  const caption = "Time over all workers. Events nest, so these do not add up.";
  return card(
    { id: "framework-time", title: "The framework events that take longest", caption },
    barList(bars),
  );
}

/** @param {string} measure */
function meanUse(measure) {
  const nodes = table("utilization").rows.filter((row) => row.measure === measure);
  return (
    sum(nodes.map((node) => node.mean * node.count)) / sum(nodes.map((node) => node.count)) / 100
  );
}

/** @returns {import("./headline.js").Headline | null} */
export function systemHeadline() {
  const [gpu, cpu] = ["gpu", "cpu"].map(meanUse);
  const [run] = table("system_run").rows;
  if (!run || Number.isNaN(cpu)) return null;
  const job = table("job_phases").rows.find((row) => row.name === "job");
  return {
    facts: [
      sayCount(run.nodes, "node"),
      sayCount(run.cores, "core"),
      run.gpus > 0 && sayCount(run.gpus, "GPU"),
    ],
    title: Number.isNaN(gpu)
      ? `The CPUs are ${sayShare(cpu)} busy`
      : `The GPUs are ${sayShare(gpu)} busy, and the CPUs ${sayShare(cpu)}`,
    detail: job && `On average, over a job of ${sayTime(job.duration_ns)}.`,
  };
}
