// What the device did, and why it did nothing.
import { capitalise, sayCount, sayShare, sayTime } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { barList } from "../ui/bar_list.js";
import { card } from "../ui/card.js";
import { legend } from "../ui/chart.js";

const PART_OF = new Map([
  ["input", "input_wait"],
  ["compile", "compile"],
]);

/**
 * A kernel's name gives no axis, and an operator may launch work of any kind.
 * @param {import("../data/table.js").Row} work
 */
function lookOf({ kind }) {
  if (kind === "comm") return { ...partLook("other_comm"), label: "Communication, on any axis" };
  return partLook(kind ?? "measured");
}

export function longestWork() {
  const hasKernels = table("kernels").length > 0;
  const work = table(hasKernels ? "kernels" : "operators");
  if (!work.length) return null;
  const bars = work.rows.map((row) => ({
    name: work.shortName(row.name ?? "(no name)"),
    wholeName: row.name ?? undefined,
    pieces: [{ size: row.total_ns, color: lookOf(row).color }],
    value: sayTime(row.total_ns),
    remark: `${sayShare(row.share ?? 0)}, ${sayCount(row.calls, "call")}`,
  }));
  const title = `The ${hasKernels ? "kernels" : "operators"} that take longest`;
  return card(
    { id: "longest-work", title, caption: "Time over all ranks and steps." },
    hasKernels && legend(work.rows.map(lookOf)),
    barList(bars),
  );
}

export function idleCauses() {
  const causes = table("idle").rows.filter((row) => row.mean_ns > 0);
  if (causes.every((row) => row.share < 0.01)) return null;
  const bars = causes
    .sort((a, b) => b.mean_ns - a.mean_ns)
    .map((row) => ({
      name: capitalise(row.meaning),
      pieces: [{ size: row.mean_ns, color: partLook(PART_OF.get(row.cause) ?? "idle").color }],
      value: sayTime(row.mean_ns),
      remark: `${sayShare(row.share)} of the step`,
    }));
  return card(
    { id: "idle-causes", title: "Why nothing ran", caption: "In the mean step." },
    barList(bars),
  );
}
