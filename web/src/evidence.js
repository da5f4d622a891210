// Which cards show each kind of finding, best first. A page has only some of them.
import { table, tables } from "./data/report.js";

/** @type {Record<string, string[]>} */
const CARDS = {
  slow_rank: ["by-rank", "heat-map", "one-step", "table-waits"],
  slow_link: ["table-collectives", "one-step"],
  stage_imbalance: ["layout-grid", "by-rank", "table-pipeline"],
  uneven_data: ["heat-map", "one-step"],
  random_pauses: ["heat-map", "over-steps", "one-step"],
  late_member: ["table-collectives", "one-step"],
  stall: ["over-steps", "table-steps"],
  host_bound: ["idle-places", "idle-causes"],
  input_bound: ["input-stages", "idle-causes", "by-rank", "over-steps", "table-steps"],
  exposed_comm: ["collectives", "one-step", "by-rank"],
  pipeline_bubble: ["one-step", "table-pipeline", "by-rank"],
  launch_bound: ["idle-causes", "idle-places", "table-launches"],
  copy_bound: ["longest-work", "table-device_time"],
  unfused_kernels: ["operator-excess", "flame", "kernel-classes"],
  unfused_optimizer: ["operator-excess", "flame", "kernel-classes"],
  unfused_attention: ["operator-excess", "flame", "kernel-classes"],
  copies_and_casts: ["operator-excess", "flame", "kernel-classes"],
  fp32_matmul: ["roofline-chart", "operator-excess"],
  misaligned_matmul: ["roofline-chart", "operator-excess"],
  small_matmul: ["roofline-chart", "operator-excess"],
  input_bottleneck: ["input-stages"],
  cpu_high: ["input-stages"],
  cpu_low: ["input-stages"],
  leaf_queue_low: ["input-stages"],
  device_starved: ["table-input_stages"],
  slow_consumer: ["input-stages"],
  host_queue_empty: ["table-input_pipelines"],
  compile_too_frequent: ["between-reports", "timed-metrics"],
  recompiling: ["between-reports", "table-metric_reports"],
  transfer_too_frequent: ["timed-metrics", "table-metric_reports"],
  compile_too_slow: ["timed-metrics", "table-metric_percentiles"],
  execute_too_slow: ["timed-metrics", "table-metric_percentiles"],
  op_not_lowered: ["fallbacks", "table-counters"],
  device_memory_pressure: ["table-counters", "table-metrics"],
  worker_differs: ["table-metric_differences"],
  low_gpu_utilization: ["load-over-time", "table-system_rules"],
  batch_size: ["load-over-time", "table-system_rules"],
  cpu_bottleneck: ["load-over-time", "table-system_rules"],
  io_bottleneck: ["load-over-time", "table-system_rules"],
  gpu_memory_increase: ["load-over-time", "table-system_rules"],
  load_balancing: ["load-over-time", "table-load_distances", "table-system_rules"],
  step_outlier: ["over-steps", "table-system_rules"],
  max_initialization_time: ["job-phases", "table-system_rules"],
  dataloader: ["table-dataloader", "table-system_rules"],
  hang: ["chain-of-waits", "table-hangs"],
  out_of_memory: ["memory-chart1", "memory-chart", "memory-holders"],
  memory_leak: ["memory-chart1", "memory-chart", "memory-holders"],
  memory_fragmented: ["memory-chart", "table-memory"],
  memory_regression: ["changed-memory"],
  nothing_fits: ["table-predictions", "table-search"],
  step_regression: ["changed-parts", "changed-items"],
  metric_regression: ["table-metric_changes", "table-diff_metrics"],
};

const MOST_LINKS = 3;

/**
 * A finding of an unknown kind leads to a table that names its subject, or else to its own row.
 * @param {import("./data/table.js").Row} finding
 * @param {import("./ui/card.js").Card[]} cards
 */
export function evidenceFor(finding, cards) {
  const present = (/** @type {string[]} */ ids) =>
    ids.flatMap((id) => cards.filter((card) => card.id === id));
  const known = present(CARDS[finding.id] ?? []);
  return known.length ? known.slice(0, MOST_LINKS) : present(fallbacksFor(finding)).slice(0, 1);
}

/**
 * @param {import("./data/table.js").Table} table
 * @param {string} subject
 */
function names({ columns }, subject) {
  return columns.some((column) => column.words?.includes(subject));
}

/** @param {import("./data/table.js").Row} finding */
function fallbacksFor({ subject, rank }) {
  const naming = tables.filter((each) => each.name !== "findings" && names(each, subject));
  return [
    ...naming.map(({ name }) => `table-${name}`),
    ...(rank === null ? [] : ["by-rank", "table-rank_time"]),
    "table-findings",
  ];
}

/**
 * What to filter a table by, when a finding leads to it.
 * @param {string} name of the table
 * @param {import("./data/table.js").Row} finding
 */
export function filterFor(name, { id, rank, subject, steps }) {
  if (name === "waits" && rank !== null) return `waits_for=${rank}`;
  if (name === "steps" && id === "stall" && steps) return `step=${parseInt(steps)}`;
  if (name === "findings") return `id=${id}`;
  if (name === "system_rules") return `rule=${id} verdict=fires`;
  return names(table(name), subject) ? `"${subject}"` : "";
}
