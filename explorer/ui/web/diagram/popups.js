// The tooltip and the little menu that opens on a node.

import { html } from "../dom.js";

function place(popup, root, anchor) {
  const frame = root.getBoundingClientRect();
  const box = anchor.getBoundingClientRect?.() ?? { ...anchor, width: 0, height: 0 };
  const left = box.x - frame.x + box.width / 2 - popup.offsetWidth / 2;
  const below = box.y - frame.y + box.height + 10;
  const fits = below + popup.offsetHeight <= frame.height;
  popup.style.left = `${Math.max(0, Math.min(left, frame.width - popup.offsetWidth))}px`;
  popup.style.top = `${fits ? below : Math.max(0, box.y - frame.y - popup.offsetHeight - 10)}px`;
}

// An anchor is an element, or a point {x, y} in the window.
export function makePopups(root) {
  const tip = html("div", { class: "tip", role: "tooltip", hidden: true });
  const menu = html("div", { class: "menu", role: "group", hidden: true });
  let opener = null;
  root.append(tip, menu);

  function closeMenu() {
    if (menu.hidden) return;
    if (menu.matches(":focus-within")) opener?.focus?.({ preventScroll: true });
    menu.hidden = true;
  }

  // `entries` are [label, action] pairs.
  function openMenu(anchor, title, entries, ...more) {
    const buttons = entries.map(([label, act]) =>
      html(
        "button",
        {
          onclick: () => {
            closeMenu();
            act();
          },
        },
        label,
      ),
    );
    menu.replaceChildren(html("b", {}, title), ...more, ...buttons);
    menu.hidden = false;
    tip.hidden = true;
    opener = anchor;
    place(menu, root, anchor);
    menu.querySelector("input, button")?.focus({ preventScroll: true });
  }

  function askName(anchor, title, initial, act) {
    const input = html("input", { value: initial, "aria-label": title, required: true });
    const onsubmit = (event) => {
      event.preventDefault();
      closeMenu();
      act(input.value);
    };
    openMenu(anchor, title, [], html("form", { onsubmit }, input, html("button", {}, "OK")));
    input.select();
  }

  function showTip(anchor, [title, ...lines]) {
    if (!menu.hidden) return;
    tip.replaceChildren(html("b", {}, title), ...lines.map((line) => html("div", {}, line)));
    tip.hidden = false;
    place(tip, root, anchor);
  }

  const hideTip = () => {
    tip.hidden = true;
  };
  root.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      closeMenu();
      hideTip();
    }
    // Streamlit would take a typed "r" or "c" for one of its shortcuts.
    if (event.target.matches("input, textarea")) event.stopPropagation();
  });
  root.addEventListener("pointerdown", (event) => menu.contains(event.target) || closeMenu(), true);
  root.addEventListener("pointerleave", hideTip);
  return { openMenu, closeMenu, askName, showTip, hideTip };
}

// Handlers that make pointing at an element and tabbing to it do the same.
export function whenPointed(enter, leave) {
  const onpointerenter = (event) => enter(event.currentTarget);
  return { onpointerenter, onfocus: onpointerenter, onpointerleave: leave, onblur: leave };
}

export function openNodeMenu(diagram, anchor, node) {
  const ask = (type) => () => diagram.send({ type, node: node.key });
  diagram.openMenu(
    anchor,
    node.name,
    [
      node.candidate && ["Why this item?", ask("why")],
      node.own && ["What if not? Take it out", ask("without")],
      node.candidate && ["What if so? Put it in", ask("with")],
      ["Open its arithmetic", ask("open")],
      node.kind !== "tag" &&
        node.key !== diagram.data.centre.key && ["Start from here", ask("centre")],
    ].filter(Boolean),
  );
}
