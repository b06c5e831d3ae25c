// Editing by clicks on the network. The server checks each edit, and says why if it refuses one.

import { html, range } from "../dom.js";

const EDITING_HINT =
  "Click a user, then an item or a friend, to join or part them. Click an empty spot to add a node.";

export function makeEditor(diagram, labels) {
  const hint = html("span", { class: "hint", "aria-live": "polite" });
  const actions = html("span", { class: "actions" });
  const element = html("div", { class: "editor", "data-unsaved": "" }, actions, hint);
  let nodes = new Map();
  let held = null; // the first end of an edge in the making

  function hold(node) {
    held = node;
    labels.light(node?.key);
    const button = (text, act) =>
      html("button", { onclick: (event) => act(event.currentTarget) }, text);
    const other = { user: "an item or a friend", item: "a user or a tag", tag: "an item" }[
      node?.kind
    ];
    hint.textContent = node
      ? `${node.name}: now click ${other} to join or part them.`
      : EDITING_HINT;
    actions.replaceChildren(
      ...(node
        ? [
            button("Rename", (anchor) =>
              diagram.askName(anchor, "New name", node.name, (name) =>
                finish({ type: "rename", node: node.key, name }),
              ),
            ),
            ...(node.kind === "item" ? [button("Add tag", (anchor) => tag(node, anchor))] : []),
            button("Delete", () => finish({ type: "delete", node: node.key })),
            button("Cancel", () => hold(null)),
          ]
        : ["user", "item"].map((kind) => button(`Add ${kind}`, (anchor) => add(kind, anchor, {})))),
    );
  }

  function finish(edit) {
    hold(null);
    diagram.send(edit);
  }

  function tag(node, anchor) {
    diagram.askName(anchor, `A tag for ${node.name}`, "", (name) =>
      finish({ type: "tag", node: node.key, name }),
    );
  }

  function add(kind, anchor, spot) {
    const free = range(nodes.size + 1)
      .map((n) => `${kind[0]}${n + 1}`)
      .find((name) => !nodes.has(`${kind}:${name}`));
    diagram.askName(anchor, `Name of the new ${kind}`, free, (name) =>
      finish({ type: "add", kind, name, ...spot }),
    );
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
      diagram.openMenu(
        anchor,
        "Add here",
        ["user", "item"].map((kind) => [`New ${kind}`, () => add(kind, anchor, spot)]),
      );
    },
  };
}
