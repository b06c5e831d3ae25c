// The tooltip and the little menu. Their anchor is an element, or a point {x, y} in the window.

import { html } from "../dom.js";
import { focusNamed } from "./keyboard.js";

export function makePopups(root) {
  const tip = html("div", { class: "tip", role: "tooltip", hidden: true });
  const menu = html("div", { class: "menu", role: "group", hidden: true });
  let opener = null;
  root.append(tip, menu);

  function show(popup, anchor, title, content) {
    popup.replaceChildren(html("b", {}, title), ...content);
    popup.hidden = false;
    const frame = root.getBoundingClientRect();
    const box = anchor.getBoundingClientRect?.() ?? { ...anchor, width: 0, height: 0 };
    const left = box.x - frame.x + box.width / 2 - popup.offsetWidth / 2;
    const below = box.y - frame.y + box.height + 10;
    const fits = below + popup.offsetHeight <= frame.height;
    popup.style.left = `${Math.max(0, Math.min(left, frame.width - popup.offsetWidth))}px`;
    popup.style.top = `${fits ? below : Math.max(0, box.y - frame.y - popup.offsetHeight - 10)}px`;
  }

  function showTip(anchor, [title, ...lines]) {
    const content = lines.map((line) => html("div", {}, line));
    if (menu.hidden) show(tip, anchor, title, content);
  }

  function hideTip() {
    tip.hidden = true;
  }

  // Handlers that make pointing at an element and tabbing to it do the same.
  function pointing(lines, onPoint) {
    function enter({ currentTarget }) {
      onPoint?.(true);
      if (lines) showTip(currentTarget, lines);
    }
    function leave() {
      onPoint?.(false);
      hideTip();
    }
    const onfocus = (event) => event.target.matches(":focus-visible") && enter(event);
    return { onpointerenter: enter, onfocus, onpointerleave: leave, onblur: leave };
  }

  function closeMenu() {
    if (menu.matches(":focus-within")) focusNamed(root, opener.name);
    menu.hidden = true;
  }

  // `entries` are [label, action] pairs.
  function openMenu(anchor, title, entries, ...more) {
    const buttons = entries.map(([label, onclick]) => html("button", { onclick }, label));
    for (const button of buttons) button.addEventListener("click", closeMenu, true);
    hideTip();
    opener = anchor;
    show(menu, anchor, title, [...more, ...buttons]);
    menu.querySelector("input, textarea, button").focus({ preventScroll: true });
  }

  function askName(anchor, title, initial, act) {
    const input = html("input", { value: initial, "aria-label": title, required: true });
    const onsubmit = (event) => {
      event.preventDefault();
      closeMenu();
      act(input.value);
    };
    openMenu(anchor, title, [], html("form", { onsubmit }, input, " ", html("button", {}, "OK")));
    input.select();
  }

  root.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      if (!menu.hidden) event.preventDefault(); // Otherwise it would also end presenter mode.
      closeMenu();
      hideTip();
    }
    // Streamlit would take a typed "r" or "c" for one of its shortcuts.
    if (event.target.matches("input:not([type]), textarea")) event.stopPropagation();
  });
  root.addEventListener("pointerdown", (event) => menu.contains(event.target) || closeMenu(), true);
  root.addEventListener("pointerleave", hideTip);
  return { showTip, hideTip, pointing, openMenu, closeMenu, askName };
}

export function openNodeMenu(diagram, anchor, node) {
  const { centre } = diagram.data;
  if (!centre) return; // The picture is not Explore's, so nothing could follow from a choice.
  const ask = (type) => () => diagram.send({ type, node: node.key });
  const entries = [
    node.candidate && ["Why this item?", ask("why")],
    node.own && ["What if not? Take it out", ask("without")],
    node.candidate && ["What if so? Put it in", ask("with")],
    ["Open its arithmetic", ask("open")],
    node.kind !== "tag" && node.key !== centre.key && ["Start from here", ask("centre")],
  ];
  diagram.openMenu(anchor, node.name, entries.filter(Boolean));
}
