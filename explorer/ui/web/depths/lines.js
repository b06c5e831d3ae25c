// Lines that are named at their ends. comparison/ranks.py says what the data holds.

import { html, svg, typeScale } from "../dom.js";
import { saveButtons, saveStyles } from "../save.js";
import { snapshot } from "../snapshot.js";

export const styles = [saveStyles, new URL("depths.css", import.meta.url)];

const [LEFT, TOP, BOTTOM, LABEL_GAP, LABEL_HEIGHT] = [40, 8, 20, 16, 17];

function scale([from, to], start, end) {
  return (value) => start + ((value - from) / (to - from || 1)) * (end - start);
}

// Moves sorted places apart until there is `step` between them, and none is past `last`.
function spread(places, step, last) {
  for (let n = 1; n < places.length; n++) places[n] = Math.max(places[n], places[n - 1] + step);
  return places.map((place, n) => Math.min(place, last - step * (places.length - 1 - n)));
}

export default function (host) {
  const [heading, plot] = [html("p"), html("div", { class: "plot" })];
  const save = saveButtons(() => host.data.title, {
    svg: () => snapshot(host.root, { paper: host.colour("paper"), ink: host.colour("ink") }),
  });
  save.classList.add("corner");
  save.dataset.unsaved = "";
  host.root.className = "named-lines";
  host.root.append(heading, plot, save);

  const announce = (item) => dispatchEvent(new CustomEvent("explorer:hover", { detail: { item } }));
  const about = (line) => ({
    "data-item": line.item,
    style: `--line: ${line.colour}`,
    onpointerenter: () => announce(line.item ?? null),
    onpointerleave: () => announce(null),
    onclick: () => host.data.clickable && host.send({ on: line.item }),
  });

  function draw() {
    const { title, note, lines, xAxis, yAxis, band, mark, labelShare, clickable } = host.data;
    host.root.style.height = `${host.data.height}px`;
    host.root.classList.toggle("clickable", Boolean(clickable));
    heading.replaceChildren(html("b", {}, title), " ", note);
    const [right, floor] = [plot.clientWidth * (1 - labelShare), plot.clientHeight - BOTTOM];
    const [x, y] = [scale(xAxis.range, LEFT, right), scale(yAxis.range, floor, TOP)];
    const step = LABEL_HEIGHT * typeScale();
    const end = (line) => line.points.at(-1);
    const named = lines.filter((line) => line.value).slice(0, Math.max(0, floor / step));
    named.sort((a, b) => y(end(a)[1]) - y(end(b)[1]));
    const wanted = named.map((line) => y(end(line)[1]));
    const places = spread(wanted, step, floor);

    function path(line) {
      const d = `M${line.points.map(([across, up]) => `${x(across)},${y(up)}`).join("L")}h0`;
      const place = places[named.indexOf(line)];
      return svg(
        "g",
        { ...about(line), class: line.look ?? (place ? "" : "faint") },
        svg("title", {}, line.tip),
        svg("path", { d, class: "target" }),
        svg("path", { d }),
        place && svg("path", { d: `${d}L${right + LABEL_GAP - 2},${place}`, class: "leader" }),
      );
    }
    function label(line, n) {
      const place = `--line: ${line.colour}; left: ${right + LABEL_GAP}px; top: ${places[n]}px`;
      const parts = [line.label && html("span", {}, line.label), html("b", {}, line.value)];
      const tag = clickable ? "button" : "div";
      return html(tag, { ...about(line), class: "label", style: place, title: line.tip }, parts);
    }
    const text = (words, where) => svg("text", where, words);
    const picture = svg(
      "svg",
      { role: "img", "aria-label": `${title} ${note}` },
      band && svg("rect", { x: LEFT, y: TOP, width: right - LEFT, height: y(band) - TOP }),
      mark && svg("line", { class: "mark", x1: x(mark), x2: x(mark), y1: TOP, y2: floor }),
      yAxis.ticks.map(([at, words]) => [
        svg("line", { x1: LEFT, x2: right, y1: y(at), y2: y(at) }),
        text(words, { x: LEFT - 5, y: y(at) + 4, "text-anchor": "end" }),
      ]),
      xAxis.ticks.map(([at, words]) =>
        text(words, { x: x(at), y: floor + 15, "text-anchor": "middle" }),
      ),
      lines.toReversed().map(path),
    );
    plot.replaceChildren(picture, ...named.map(label));
    light({ detail: {} });
  }

  function light({ detail }) {
    const lit = String(detail.item ?? host.data.selected);
    for (const part of plot.querySelectorAll("[data-item]")) {
      part.classList.toggle("lit", part.dataset.item === lit);
    }
  }

  const resizes = new ResizeObserver(draw);
  resizes.observe(plot);
  addEventListener("explorer:hover", light);
  function destroy() {
    resizes.disconnect();
    removeEventListener("explorer:hover", light);
  }
  return { draw, destroy };
}
