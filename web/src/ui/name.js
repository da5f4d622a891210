// A shortened name that unfolds to the whole, by pointer, touch or keyboard.
import { element } from "./dom.js";

/**
 * @param {string} short
 * @param {string} [whole]
 */
export function foldedName(short, whole = short) {
  if (short === whole) return short;
  return element(
    "details",
    { class: "folded" },
    element("summary", {}, short),
    element("code", {}, whole),
  );
}
