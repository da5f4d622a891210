// The page's sections: the views in each, and the tables that go under them.
import { report, tables } from "./data/report.js";
import { hasCharts } from "./ui/chart.js";
import { flame, idlePlaces, kernelClasses } from "./views/code.js";
import { collectives } from "./views/collectives.js";
import { idleCauses, longestWork } from "./views/device.js";
import { describedCharts } from "./views/described.js";
import { changedItems, changedParts } from "./views/diff.js";
import { diagnostics } from "./views/diagnostics.js";
import { chainOfWaits } from "./views/hangs.js";
import { layoutGrid, rankByStep } from "./views/heat_maps.js";
import { inputStages } from "./views/input.js";
import { changedMemory, memoryHolders } from "./views/memory.js";
import { betweenReports, fallbacks, timedMetrics } from "./views/metrics.js";
import { oneStep } from "./views/one_step.js";
import { launchFlags } from "./views/plan.js";
import { pointCharts } from "./views/points.js";
import { operatorExcess, peakAccount } from "./views/roofline.js";
import { splitByRank, splitOverSteps } from "./views/split.js";
import { frameworkTime, jobPhases, loadByNode, loadOverTime } from "./views/system.js";
import { tableCard } from "./views/table.js";
import { criticalPath, scenarios } from "./views/what_if.js";

/** @import { Card } from "./ui/card.js" */
/** @typedef {() => Card | Card[] | null} View gives nothing where its tables are empty */

/**
 * @typedef {object} Plan
 * @property {string} id
 * @property {string} title
 * @property {View[]} [charts] views that need ECharts
 * @property {View[]} [views]
 * @property {RegExp} tables by name; a table goes to the first section that takes it
 */

/** @type {Plan[]} */
const PLANS = [
  { id: "result", title: "Result", tables: /^result$/ },
  {
    id: "change",
    title: "The change",
    views: [changedParts, changedItems, changedMemory],
    tables: /^diff/,
  },
  {
    id: "layouts",
    title: "Layouts",
    views: [launchFlags, describedCharts],
    tables: /^(predictions|search|launch_flags|constants|calibration|validation|measured)/,
  },
  { id: "hang", title: "Hang", views: [chainOfWaits], tables: /^(hang|flight_records$)/ },
  {
    id: "steps",
    title: "Steps",
    charts: [splitByRank, splitOverSteps, rankByStep, layoutGrid],
    tables: /^(steps|step_stats|usual_step|rank_time|serving|serving_steps)$/,
  },
  {
    id: "what-if",
    title: "What if",
    views: [scenarios, criticalPath],
    tables: /^(what_if|critical_)/,
  },
  {
    id: "communication",
    title: "Communication",
    charts: [oneStep],
    views: [collectives],
    tables: /^(collectives|groups|waits|pipeline)$/,
  },
  {
    id: "code",
    title: "Code",
    views: [flame, kernelClasses, idlePlaces],
    tables:
      /^(code_tree|passes|modules|annotations|functions|kernel_classes|call_paths|idle_places|attribution)$/,
  },
  {
    id: "roofline",
    title: "Roofline",
    charts: [pointCharts("roofline")],
    views: [peakAccount, operatorExcess],
    tables: /^(mfu|peak_account|roofline)$/,
  },
  {
    id: "kernels",
    title: "Kernels",
    views: [longestWork, idleCauses],
    tables: /^(kernels|operators|device_time|idle|launches)$/,
  },
  {
    id: "memory",
    title: "Memory",
    charts: [pointCharts("memory")],
    views: [memoryHolders],
    tables: /^memory/,
  },
  { id: "input", title: "Input", views: [inputStages], tables: /^input_/ },
  {
    id: "system",
    title: "System",
    charts: [loadOverTime],
    views: [loadByNode, jobPhases, frameworkTime],
    tables:
      /^(system_|utilization|dataloader|(job_phases|phase_intervals|device_usage|load_distances|framework_time)$)/,
  },
  {
    id: "runtime",
    title: "Runtime",
    charts: [betweenReports],
    views: [timedMetrics, fallbacks],
    tables: /^(metric|counters$)/,
  },
  {
    id: "trust",
    title: "Diagnostics",
    views: [diagnostics],
    tables: /^(diagnostics|alignment|thresholds)$/,
  },
];

/** What is there only to be drawn is not listed. */
const listed = tables.filter(
  ({ name }) => !/^(chart(s$|_)|(step_work|layout_flags|subject_history)$)/.test(name),
);

/** @param {string} name of a table */
const planOf = (name) => PLANS.find((plan) => plan.tables.test(name));

/** @param {Plan} plan */
function draw(plan) {
  const views = [...((hasCharts && plan.charts) || []), ...(plan.views ?? [])];
  return views.flatMap((view) => view() ?? []);
}

/** @typedef {{id: string, title: string, cards: Card[]}} Section */

/**
 * Those with anything to show, led by the one that has the command's answer. A section with nothing
 * to draw is no part of this run's story, so its tables go to the end.
 * @returns {Section[]}
 */
export function sections() {
  if (report.isChosen)
    return [
      { id: "tables", title: "Tables", cards: tables.map((table) => tableCard(table, true)) },
    ];
  const leading = planOf(report.answer);
  const plans = [...PLANS].sort((a, b) => Number(b === leading) - Number(a === leading));
  const all = plans.map((plan) => ({ id: plan.id, title: plan.title, cards: draw(plan), plan }));
  const kept = all.filter(({ cards, plan }) => cards.length || plan === leading || !hasCharts);
  /** @type {Section} */
  const rest = { id: "more", title: "More tables", cards: [] };
  for (const table of listed) {
    const home = kept.find(({ plan }) => plan === planOf(table.name)) ?? rest;
    const opens = table.name === report.answer || (home !== rest && !home.cards.length);
    home.cards.push(tableCard(table, opens));
  }
  return [...kept, rest].filter(({ cards }) => cards.length);
}
