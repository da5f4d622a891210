// Where in the program the time goes.
import { capitalise, sayShare, sayTime } from "../data/format.js";
import { partLook } from "../data/palette.js";
import { table } from "../data/report.js";
import { barList } from "../ui/bar_list.js";
import { card } from "../ui/card.js";
import { chooser, element } from "../ui/dom.js";
import { flameGraph } from "../ui/flame.js";

/** @import { Frame } from "../ui/flame.js" */
/** @typedef {{depth: number, name: string, detail: string, kind: string, size: number}} Line */

/**
 * @param {Line[]} lines each of which belongs to the last shallower one
 * @param {string} name of the root
 * @returns {Frame}
 */
function treeOf(lines, name) {
  const size = lines.reduce((sum, line) => sum + (line.depth === 0 ? line.size : 0), 0);
  /** @type {Frame[]} */
  const open = [{ name, about: `${name}: ${sayTime(size)}`, kind: "step", size, children: [] }];
  for (const line of lines) {
    const figures = `${sayTime(line.size)}, ${sayShare(line.size / size)}`;
    const frame = { ...line, about: `${line.name}${line.detail}: ${figures}`, children: [] };
    open[line.depth].children.push(frame);
    open[line.depth + 1] = frame;
  }
  return open[0];
}

function foldedTree() {
  const { basis } = table("attribution").row(0);
  const lines = table("code_tree").rows.map(({ depth, name, count, step_ns }) => ({
    depth,
    name: `${name ?? `(no ${basis})`}${count > 1 ? ` ×${count}` : ""}`,
    detail: "",
    kind: name === null ? "step" : basis,
    size: step_ns,
  }));
  return treeOf(lines, "One step of one rank");
}

function callTree() {
  const paths = table("call_paths");
  // A tree that was cut short would have the wrong widths.
  const rows = paths.length < paths.fullLength ? [] : paths.rows;
  const lines = rows.map(({ depth, name, kind, file, line, total_ns }) => ({
    depth,
    name: name ?? "(unknown location)",
    detail: file === null ? "" : ` (${file}:${line})`,
    kind: kind ?? "step",
    size: total_ns,
  }));
  return treeOf(lines, "All ranks and steps");
}

export function flame() {
  if (!table("attribution").length) return null;
  const { basis, hint, runs_on } = table("attribution").row(0);
  const trees = [
    { name: "folded", label: `By ${basis}`, root: foldedTree() },
    { name: "paths", label: "By call path", root: callTree() },
  ].filter(({ root }) => root.size > 0 && root.children.some(({ name }) => name[0] !== "("));
  if (!trees.length) return null;
  const holder = element("div", {}, flameGraph(trees[0].root));
  const controls = chooser("Tree", trees, () =>
    holder.replaceChildren(flameGraph(trees[controls.selectedIndex].root)),
  );
  const caption = `Width is time. Choose a frame to zoom in, or one above it to zoom out.${hint ? ` To know more: ${hint}.` : ""}`;
  return card({ id: "flame", title: `The ${runs_on}'s work`, caption, controls }, holder);
}

export function kernelClasses() {
  const { rows } = table("kernel_classes");
  if (rows.every((row) => ["other", "communication"].includes(row.class))) return null;
  const bars = rows.map((row) => ({
    name: capitalise(row.class),
    pieces: [
      {
        size: row.total_ns,
        color: partLook(row.class === "communication" ? "other_comm" : "compute").color,
      },
    ],
    value: sayTime(row.total_ns),
    remark: sayShare(row.share),
  }));
  const caption = "Time over all ranks and steps.";
  return card({ id: "kernel-classes", title: "Kinds of work", caption }, barList(bars));
}

/** @type {Record<string, string>} */
const GAPS = {
  launch: "short gaps",
  sync: "synchronising",
  input: "loading",
  device: "not seen to wait for the host",
};

export function idlePlaces() {
  const rows = table("idle_places").rows.filter((row) => row.share >= 0.005);
  if (!rows.length) return null;
  const bars = rows.map(({ where, kind, detail, step_ns, share }) => ({
    name: where ?? "No recorded event",
    detail: [GAPS[kind], detail && `mostly ${detail}`].filter(Boolean).join(", "),
    pieces: [{ size: step_ns, color: partLook(kind === "input" ? "input_wait" : "idle").color }],
    value: sayTime(step_ns),
    remark: `${sayShare(share)} of the step`,
  }));
  const title = "What the host did during idle time";
  return card({ id: "idle-places", title, caption: "In the mean step." }, barList(bars));
}
