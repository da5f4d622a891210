// Two runs compared.
import { largest } from "../data/arrays.js";
import { sayChange, sayShare, sayTime, sayValue } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { barList, track } from "../ui/bar_list.js";
import { card } from "../ui/card.js";
import { legend } from "../ui/chart.js";
import { element } from "../ui/dom.js";

/** @import { Row } from "../data/table.js" */

const step = table("diff").rows.find((row) => row.name === "step");
const parts = table("diff").rows.filter(
  (row) => row !== step && (row.before_ns > 0 || row.after_ns > 0),
);

/** @param {Row} whole */
function sayVerdict({ before_ns, after_ns, change_ns, verdict }) {
  if (change_ns === null) return "The step times cannot be compared";
  if (verdict === "same") return `A step takes ${sayTime(after_ns)} in both runs`;
  if (verdict === "noise")
    return `A step takes ${sayTime(after_ns)}, within noise of the ${sayTime(before_ns)} before`;
  return `A step got ${sayShare(Math.abs(change_ns) / before_ns)} ${verdict}: from ${sayTime(before_ns)} to ${sayTime(after_ns)}`;
}

/** @param {Row} whole */
function sayNoise({ noise_ns }) {
  if (noise_ns === null) return "There are too few steps to tell a change from noise.";
  return `Step-to-step noise can explain up to ${sayTime(noise_ns)}.`;
}

/** @param {Row} whole */
function bothSplits(whole) {
  const longest = largest([whole.before_ns, whole.after_ns]);
  const sides = ["Before", "After"].flatMap((side) => {
    const column = `${side.toLowerCase()}_ns`;
    const pieces = parts.map((part) => {
      const { label, color } = partLook(part.name);
      return { color, size: part[column], title: `${label}: ${sayTime(part[column])}` };
    });
    return [
      element("span", {}, side),
      track(pieces, longest),
      element("b", {}, sayTime(whole[column])),
    ];
  });
  return element(
    "div",
    {},
    element("div", { class: "sides" }, sides),
    legend(parts.map((part) => partLook(part.name))),
  );
}

/** @returns {import("./headline.js").Headline | null} */
export function diffHeadline() {
  const facts = table("diff_runs").rows.map((run) => `${run.side}: ${run.path}`);
  const [peak] = table("diff_memory").rows;
  if (peak && !step?.verdict) {
    const [before, after] = [peak.before_bytes, peak.after_bytes].map((n) => sayValue(n, "bytes"));
    return { facts, title: `The peak of memory went from ${before} to ${after}` };
  }
  if (!step) return facts.length ? { facts, title: "Two runs compared" } : null;
  return {
    facts,
    title: sayVerdict(step),
    detail: `${sayNoise(step)} Apart from the change, this page is about the run after.`,
    figure: step.change_ns === null ? undefined : bothSplits(step),
  };
}

/**
 * The largest first. What got faster points left.
 * @param {Row[]} rows
 * @param {(row: Row) => {label: string, color: string, wholeName?: string}} lookOf
 */
function changes(rows, lookOf) {
  const sorted = [...rows].sort((a, b) => Math.abs(b.change_ns) - Math.abs(a.change_ns));
  const zero = largest([0, ...sorted.map((row) => -row.change_ns)]);
  const bars = sorted.map((row) => ({
    name: lookOf(row).label,
    wholeName: lookOf(row).wholeName,
    pieces: [
      { size: zero + Math.min(0, row.change_ns), color: "transparent" },
      { size: Math.abs(row.change_ns), color: lookOf(row).color, isPale: row.verdict === "noise" },
    ],
    value: sayChange(row.change_ns),
    remark: row.verdict,
  }));
  return barList(bars);
}

export function changedParts() {
  const changed = parts.filter((row) => row.change_ns);
  if (!changed.length) return null;
  const caption = "For one step of one rank. These add up to the change in the step.";
  return card(
    { id: "changed-parts", title: "The change in each part", caption },
    changes(changed, (row) => partLook(row.name)),
  );
}

export function changedItems() {
  const items = table("diff_items");
  const changed = items.rows.filter((row) => row.change_ns && row.verdict !== "noise");
  if (!changed.length) return null;
  const caption =
    "Changes beyond noise, for one step of one rank. They overlap, so they do not add up.";
  return card(
    { id: "changed-items", title: items.title, caption },
    changes(changed, (row) => ({
      label: `${row.kind} ${items.shortName(row.name ?? "")}`,
      wholeName: `${row.kind} ${row.name ?? ""}`,
      color: row.change_ns > 0 ? "var(--blame)" : "var(--good)",
    })),
  );
}
