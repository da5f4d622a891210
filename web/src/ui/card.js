// A titled box with one view or table in it, which findings can link to.
import { element } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { Row } from "../data/table.js" */

/**
 * @typedef {object} Card
 * @property {string} id
 * @property {string} title
 * @property {HTMLElement} element
 * @property {(finding: Row) => void} [focus] turns to what the finding is about
 */

/**
 * @param {object} about
 * @param {string} about.id
 * @param {string} about.title
 * @param {Child} [about.caption] how to read it
 * @param {Child} [about.controls]
 * @param {Card["focus"]} [about.focus] by default, marks what names the finding's place in the code
 * @param {Child[]} content
 * @returns {Card}
 */
export function card({ id, title, caption, controls, focus }, ...content) {
  const heading = element("h3", {}, title);
  const made = element(
    "article",
    { id, class: "card", tabindex: -1 },
    element("header", {}, heading, controls && element("div", { class: "controls" }, controls)),
    caption && element("p", { class: "caption" }, caption),
    content,
  );
  /** @param {Row} finding */
  function markPlace({ where }) {
    for (const item of made.querySelectorAll(".bars li, .flame button"))
      item.classList.toggle("named", where !== null && item.textContent.includes(where));
  }
  return { id, title, element: made, focus: focus ?? markPlace };
}

/**
 * @param {HTMLElement} target
 * @param {() => void} [prepare]
 * @returns {(event: Event) => void} what a link to it does
 */
export function goTo(target, prepare) {
  return (event) => {
    // Inside a notebook's frame, following the link would load the notebook's own address.
    event.preventDefault();
    prepare?.();
    location.hash = target.id;
    target.scrollIntoView();
  };
}
