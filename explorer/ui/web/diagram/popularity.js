// Bars of how many users each item has, filled in once the item reaches the selected node.

import { counted, html } from "../dom.js";
import { openNodeMenu, whenPointed } from "./popups.js";

export function makePopularity(diagram, onPoint) {
  const rows = html("div", { class: "rows" });
  const element = html(
    "aside",
    { class: "popularity" },
    html("header", {}, html("b", {}, "Popularity"), html("span", {}, "users per item")),
    rows,
    html("small", {}, "Filled: within reach"),
  );
  let items = [];

  function draw(given) {
    const most = Math.max(1, ...given.map((item) => item.degree));
    items = given.map((item) => {
      const where = item.hop === null ? "beyond the hops shown" : `at hop ${item.hop}`;
      const row = html(
        "button",
        {
          "data-bar": item.key,
          onclick: (event) => openNodeMenu(diagram, event.currentTarget, item),
          ...whenPointed(
            (anchor) => {
              onPoint(item.key);
              diagram.showTip(anchor, [item.name, `${counted(item.degree, "user")}, ${where}`]);
            },
            () => {
              onPoint(null);
              diagram.hideTip();
            },
          ),
        },
        html("span", { class: "name" }, item.name),
        html("span", {}, item.degree.toLocaleString("en")),
        html("span", { class: "bar", style: `width: ${(100 * item.degree) / most}%` }),
      );
      return { ...item, row };
    });
    rows.replaceChildren(...items.map((item) => item.row));
    element.hidden = !items.length;
  }

  return {
    element,
    draw,
    light: (key) => items.forEach((item) => item.row.classList.toggle("lit", item.key === key)),
    showLayer: (layer) =>
      items.forEach((item) =>
        item.row.classList.toggle("reached", item.hop !== null && item.hop <= layer),
      ),
  };
}
