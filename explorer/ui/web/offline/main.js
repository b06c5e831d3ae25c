// Brings page/page.html to life.

import * as chart from "../chart.js";
import * as diagram from "../diagram/diagram.js";
import * as map from "../map/component.js";
import { showBasket } from "./basket.js";
import { showExamples } from "./examples.js";
import { mount, page } from "./host.js";

const byId = (id) => document.getElementById(id);

if (page.charts.length) {
  const source = new Blob([byId("plotly").textContent], { type: "text/javascript" });
  const library = URL.createObjectURL(source);
  for (const place of document.querySelectorAll("[data-chart]")) {
    mount(chart, place).draw({ ...page.charts[place.dataset.chart], library });
  }
}
if (page.flows) mount(diagram, byId("flows").attachShadow({ mode: "open" })).draw(page.flows);
if (page.examples?.length) showExamples(byId("examples"));
if (page.scorers) showBasket(byId("basket"), byId("lists"), byId("map"));
else if (page.map) mount(map, byId("map"), { settled: false }).draw(page.map);

// In a notebook, the frame grows to fit the page.
if (window.frameElement) {
  new ResizeObserver(() => {
    frameElement.style.height = `${document.body.offsetHeight}px`;
  }).observe(document.body);
}

// The pictures are drawn for the screen's width, so paper gets the same layout, scaled to fit.
addEventListener("beforeprint", () => {
  document.body.style.setProperty("--width", document.body.firstElementChild.offsetWidth);
  for (const details of document.querySelectorAll("details")) details.open = true;
});
