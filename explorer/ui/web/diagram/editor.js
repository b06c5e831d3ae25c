// Editing by clicks on the network. The server checks each edit, and says why if it refuses one.

import { html, range } from "../dom.js";
import { keepingFocus } from "./keyboard.js";

const HINT =
  "Click a user, then an item or a friend, to join or part them. Click an empty spot to add a node.";
const PARTNERS = { user: "an item or a friend", item: "a user or a tag", tag: "an item" };
const KINDS = ["user", "item"];

export function makeEditor(diagram, labels) {
  const hint = html("span", { class: "hint faint", "aria-live": "polite" });
  const actions = html("span", { class: "actions line" });
  const element = html("div", { class: "editor line", "data-unsaved": "" }, actions, hint);
  let nodes = new Map();
  let held = null; // The first end of an edge in the making.

  const button = (name, act) =>
    html("button", { name, onclick: (event) => act(event.currentTarget) }, name);
  const ask = (anchor, title, initial, edit) =>
    diagram.askName(anchor, title, initial, (name) => finish({ ...edit, name }));

  function buttonsFor({ key: node, name, kind }) {
    const tag = (anchor) => ask(anchor, `A tag for ${name}`, "", { type: "tag", node });
    return [
      button("Rename", (anchor) => ask(anchor, "New name", name, { type: "rename", node })),
      kind === "item" ? button("Add tag", tag) : "",
      button("Delete", () => finish({ type: "delete", node })),
      button("Cancel", () => hold(null)),
    ];
  }

  function hold(node) {
    held = node;
    labels.light(node?.key);
    const next = node && `${node.name}: now click ${PARTNERS[node.kind]} to join or part them.`;
    hint.textContent = next || HINT;
    const adding = KINDS.map((kind) => button(`Add ${kind}`, (anchor) => add(kind, anchor)));
    keepingFocus(actions, () => actions.replaceChildren(...(node ? buttonsFor(node) : adding)));
  }

  function finish(edit) {
    hold(null);
    diagram.send(edit);
  }

  function add(kind, anchor, spot) {
    const names = range(nodes.size + 1).map((n) => `${kind[0]}${n + 1}`);
    const free = names.find((name) => !nodes.has(`${kind}:${name}`));
    ask(anchor, `Name of the new ${kind}`, free, { type: "add", kind, ...spot });
  }

  return {
    element,
    draw(given) {
      nodes = given;
      element.hidden = !diagram.data.editing;
      hold((diagram.data.editing && nodes.get(held?.key)) || null);
    },
    chooseNode(node) {
      if (!held) hold(node);
      else if (held.key === node.key) hold(null);
      else finish({ type: "toggle", node: held.key, other: node.key });
    },
    chooseEdge({ from, to }, anchor) {
      diagram.openMenu(anchor, `${nodes.get(from).name} – ${nodes.get(to).name}`, [
        ["Delete this edge", () => finish({ type: "toggle", node: from, other: to })],
      ]);
    },
    chooseSpot(spot, anchor) {
      if (held) return hold(null);
      const entries = KINDS.map((kind) => [`New ${kind}`, () => add(kind, anchor, spot)]);
      diagram.openMenu(anchor, "Add here", entries);
    },
  };
}
