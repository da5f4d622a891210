// A flame graph that grows downwards. Each frame is a button that zooms to it; one above zooms out.
// A line under it tells of the frame that was last pointed at or reached.
import { element } from "./dom.js";

/** Frames narrower than this share of the view appear when one zooms in. */
const LEAST_SHARE = 0.004;

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} about its whole name and its figures
 * @property {string} kind its class in the styles
 * @property {number} size
 * @property {Frame[]} children
 */

/** @param {Frame} root */
export function flameGraph(root) {
  const graph = element("div", { class: "flame" });
  const readout = element("p", { class: "readout" }, root.about);

  /** @param {Frame[]} path from the root to the frame */
  const button = (path) => {
    const { name, about, kind } = path[path.length - 1];
    const onclick = () => show(path).focus();
    const tell = () => readout.replaceChildren(about);
    const listeners = { onclick, onfocus: tell, onpointermove: tell };
    return element(
      "button",
      { type: "button", class: kind, "aria-label": about, ...listeners },
      name,
    );
  };

  /**
   * @param {Frame[]} path
   * @param {number} leastSize
   * @returns {HTMLElement}
   */
  const below = (path, leastSize) => {
    const frame = path[path.length - 1];
    const columns = frame.children
      .filter(({ size }) => size >= leastSize)
      .map((child) =>
        element(
          "div",
          { style: `width: ${(100 * child.size) / frame.size}%` },
          button([...path, child]),
          below([...path, child], leastSize),
        ),
      );
    return element("div", { class: "level" }, columns);
  };

  /** @param {Frame[]} path */
  const show = (path) => {
    const above = path.map((_, depth) => button(path.slice(0, depth + 1)));
    graph.replaceChildren(...above, below(path, LEAST_SHARE * path[path.length - 1].size));
    return above[above.length - 1];
  };

  show([root]);
  return element("div", {}, graph, readout);
}
