// The card over a map: the selected item with its nearest, or what the lasso caught.

import { counted, decimal, html } from "../dom.js";
import { download } from "../save.js";

const MOST_LISTED = 100;

// As formats/formulas.py does: a spreadsheet must not run a name as a formula.
function cell(value) {
  const risky = /^'*[=+\-@\t\r]/.test(value) && !/^'*[+-]\d+(\.\d+)?$/.test(value);
  return `"${risky ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function csv(view, { rows, frame }) {
  const { names, users, itemIds, degrees } = view.data.fixed;
  const lines = rows.map((row) => {
    const [kind, id] =
      row < users ? ["user", names[row]] : ["item", itemIds?.[row - users] ?? names[row]];
    const region = frame.regions[frame.regionOf[row]]?.[0] ?? "";
    return `${kind},${[id, names[row], region].map(cell)},${degrees[row]}\n`;
  });
  return new Blob(["\ufeffkind,id,title,region,degree\n", ...lines], { type: "text/csv" });
}

export function card(view) {
  const element = html("aside", { class: "map-card", hidden: true, "data-unsaved": "" });
  let shown = [];
  const top = (title, onclick) =>
    html(
      "header",
      {},
      html("b", {}, title),
      html("button", { "aria-label": "Close", onclick }, "×"),
    );
  const line = (row, figure) => {
    const { names, users } = view.data.fixed;
    const pick = {
      class: row < users ? "user" : "item",
      title: names[row],
      onclick: () => view.select(row),
    };
    return html("li", {}, html("button", pick, names[row]), html("span", {}, figure));
  };
  const action = (text, onclick) => html("button", { class: "map-action", onclick }, text);

  function ofCatch(caught) {
    const { rows } = caught;
    const { users, degrees } = view.data.fixed;
    const people = rows.filter((row) => row < users).length;
    return [
      top(`${counted(rows.length - people, "item")}, ${counted(people, "user")}`, () =>
        view.catch([]),
      ),
      html("p", {}, "The most popular first, with their edges"),
      html(
        "ol",
        {},
        rows.slice(0, MOST_LISTED).map((row) => line(row, degrees[row].toLocaleString("en"))),
      ),
      action("Download the table", () => download(csv(view, caught), "lasso.csv")),
    ];
  }

  function ofItem(item, near) {
    return [
      top(view.data.fixed.names[item], () => view.select(null)),
      html("p", {}, view.about(item)),
      near.length > 0 && html("p", {}, "Nearest by cosine, in all dimensions"),
      html(
        "ol",
        {},
        near.map(([row, cosine]) => line(row, cosine === undefined ? "" : decimal(cosine, 2))),
      ),
      view.data.action && action(view.data.action, () => view.act(item)),
    ];
  }

  return {
    element,
    update(frame) {
      const { caught, data } = view;
      const item = data.arrange === "side" && !data.offline ? null : view.choice.item;
      const near = view.nearest(frame);
      const state = [caught, item, data.fixed, `${near}`];
      // Under a pointer it holds still, or a live training would move what is being clicked.
      const compared = element.matches(":hover") && shown[3] ? 3 : 4;
      if (state.slice(0, compared).every((part, at) => part === shown[at])) return;
      shown = state;
      element.hidden = !caught && item === null;
      element.classList.toggle("caught", Boolean(caught));
      if (element.hidden) return;
      element.replaceChildren(...(caught ? ofCatch(caught) : ofItem(item, near)).filter(Boolean));
      if (element.matches(":hover")) return;
      const across = view.panels[0].scene?.points[2 * (caught?.rows[0] ?? item)];
      element.classList.toggle("right", across < (view.camera?.x ?? 0));
    },
  };
}
