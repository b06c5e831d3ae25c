// The examples, under a switch for K. page/examples.py makes their data.

import * as lines from "../depths/lines.js";
import * as diagram from "../diagram/diagram.js";
import { html } from "../dom.js";
import { mount, page } from "./host.js";

// A row of buttons, of which one is pressed.
function choices(label, names, first, choose) {
  const buttons = names.map((name, at) => {
    const onclick = () => {
      for (const button of buttons) button.ariaPressed = button === buttons[at];
      choose(at);
    };
    return html("button", { "aria-pressed": `${at === first}`, onclick }, name);
  });
  const about = { class: "chips", role: "group", "aria-label": label, hidden: names.length < 2 };
  return html("div", about, buttons);
}

export function showExamples(parent) {
  const { examples } = page;
  // The story starts where a signal travels all three hops, even if a smaller K scored best.
  const deep = examples[0].depths.findIndex(({ layers }) => layers >= 3);
  const chosen = { example: 0, depth: Math.max(deep, page.chosen) };
  const choose = (what) => (at) => {
    chosen[what] = at;
    draw();
  };
  const names = examples.map(({ name }) => name);
  const depths = examples[0].depths.map(({ layers }) => `K=${layers}`);
  const [about, undrawn] = [html("p"), html("p", { class: "small" })];
  const reason = html("p", { class: "reason", "aria-live": "polite" });
  const [flowsPlace, ranksPlace] = [html("div"), html("div")];
  const switches = [about, choices("Layers", depths, chosen.depth, choose("depth"))];
  parent.append(
    choices("Example", names, 0, choose("example")),
    html("div", { class: "panel" }, [
      html("div", { class: "switches" }, switches),
      reason,
      flowsPlace,
      undrawn,
      ranksPlace,
    ]),
  );
  const send = ({ type, items }) => type === "item" && explain(items[0]);
  const flows = mount(diagram, flowsPlace.attachShadow({ mode: "open" }), { send });
  const ranks = mount(lines, ranksPlace);
  const shown = () => examples[chosen.example].depths[chosen.depth];

  function explain(item) {
    const [title, why] = shown().reasons[item];
    reason.replaceChildren(html("b", {}, `${title}.`), " ", why);
  }

  function draw() {
    const [example, depth] = [examples[chosen.example], shown()];
    about.textContent = example.about;
    undrawn.textContent = `Not drawn, as too few people lead there: ${depth.undrawn}.`;
    undrawn.hidden = !depth.undrawn;
    reason.hidden = flowsPlace.hidden = !depth.flows;
    ranksPlace.hidden = !example.ranks;
    if (example.ranks) ranks.draw(example.ranks);
    if (!depth.flows) return;
    flows.draw(depth.flows);
    explain(depth.flows.targets[0].item);
  }
  draw();
}
