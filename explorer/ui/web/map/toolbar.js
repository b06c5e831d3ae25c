// The controls above a map: search, colour, layout, hops, lasso, zoom and full screen.

import { html, svg } from "../dom.js";
import { ARROWS } from "./gestures.js";
import { searchBox } from "./search.js";

const ICONS = {
  "Zoom in": "M8 3v10M3 8h10",
  "Zoom out": "M3 8h10",
  "Show the whole map": "M2.5 8a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0M8 7.5v1",
  Lasso: "M5 10.5C1 9 1.5 3 8 2.5s7.5 7.5 0 8.3c-5 .4-4-2.5-2.5-1.5S5 14 3 14",
  "Save this view as PNG": "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  "Full screen": "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

const tool = (name, onclick, hint = "") =>
  html(
    "button",
    { class: "map-icon", title: name + hint, "aria-label": name, onclick },
    svg("svg", { viewBox: "0 0 16 16" }, svg("path", { d: ICONS[name] })),
  );

// An open list would close if its options were replaced at every frame.
function offer(select, options, value, lead = "") {
  const state = JSON.stringify(options);
  if (select.dataset.options !== state) {
    select.replaceChildren(
      ...Object.entries(options).map(([value, text]) => html("option", { value }, lead + text)),
    );
    select.dataset.options = state;
  }
  if (select.value !== value) select.value = value;
  select.hidden = Object.keys(options).length < 2;
}

export function toolbar(view) {
  const choice = (name, label) =>
    html("select", {
      "aria-label": label,
      title: label,
      onchange: ({ target }) => view.choose(name, target.value),
    });
  const [colour, layout] = [choice("colour", "Colour by"), choice("layout", "Layout")];
  const title = "Follow the user's signal over the graph, hop by hop";
  const hops = html(
    "button",
    { class: "map-play", title, onclick: () => view.playHops() },
    "Play hops",
  );
  const lasso = tool("Lasso", () => {
    view.lassoing = !view.lassoing;
    view.refresh();
  });
  const zoom = html(
    "div",
    { class: "map-tools" },
    lasso,
    tool("Zoom in", () => view.zoomBy(1.6), ", or scroll with Ctrl held"),
    tool("Zoom out", () => view.zoomBy(1 / 1.6)),
    tool("Show the whole map", () => view.showAll()),
    tool("Save this view as PNG", () => view.savePicture()),
    tool("Full screen", () =>
      document.fullscreenElement ? document.exitFullscreen() : view.element.requestFullscreen(),
    ),
  );
  zoom.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    view.panBy(...ARROWS[event.key]);
  };
  const search = searchBox(view, "Find by name", (row) => {
    view.select(row);
    view.flyTo(row);
  });
  return {
    element: html("div", { class: "map-bar" }, search, colour, layout, hops, zoom),
    update() {
      const { data, choice } = view;
      const own = Object.entries(data.fixed.colourings).map(([key, { title }]) => [key, title]);
      offer(colour, { ...Object.fromEntries(own), ...data.colours }, choice.colour, "Colour: ");
      offer(layout, data.layouts ?? {}, choice.layout);
      hops.hidden = !data.colours?.hops;
      lasso.ariaPressed = view.lassoing;
    },
  };
}
