// A plotly chart that is updated with Plotly.react, and never remounted.

import { html, typeScale } from "./dom.js";
import { FONTS, saveButtons, saveStyles } from "./save.js";

export const styles = [saveStyles];

const SLIDE = { width: 800, leastHeight: 450, fontSize: 16, titleHeight: 90 };
const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d"]],
};

let loading = null;

function loadPlotly(src) {
  loading ??= new Promise((resolve, onerror) =>
    document.head.append(html("script", { src, onerror, onload: () => resolve(window.Plotly) })),
  ).catch((error) => {
    loading = null; // the connection may be back for the next chart
    throw error;
  });
  return loading;
}

function listen(plot, Plotly) {
  offerLegendToKeyboard(plot, Plotly);
  plot.on("plotly_afterplot", () => offerLegendToKeyboard(plot, Plotly));
  plot.on("plotly_click", ({ points: [point] }) =>
    plot.host.send({ on: point.customdata ?? [point.x, point.y] }),
  );
  // A redraw in the middle of a drag would cancel it, so frames wait for the release.
  plot.addEventListener("pointerdown", () => {
    plot.held = true;
    const release = () => setTimeout(() => draw(Object.assign(plot, { held: false })), 50);
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, release, { once: true });
  });
  plot.resizing = new ResizeObserver(() => {
    if (plot.clientWidth && Math.abs(plot.clientWidth - plot._fullLayout.width) > 1) {
      Plotly.Plots.resize(plot);
    }
  });
  plot.resizing.observe(plot);
}

// Plotly's legend answers only the mouse.
function offerLegendToKeyboard(plot, Plotly) {
  for (const entry of plot.querySelectorAll(".legend .traces")) {
    const { index, visible } = entry.__data__[0].trace;
    Object.assign(entry, { tabIndex: 0, role: "button", ariaPressed: visible === true });
    entry.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      Plotly.restyle(plot, { visible: visible === true ? "legendonly" : true }, index);
    };
  }
}

const titleOf = (plot) => plot.host.data.description.split(". ")[0];

// A saved chart stands alone, so it gets the title and the legend that the page kept beside it.
async function forSlide(plot, Plotly) {
  const { data, layout } = structuredClone({ data: plot.data, layout: plot.layout });
  const look = layout.template.layout;
  look.font = { ...look.font, family: FONTS, size: SLIDE.fontSize };
  for (const axis of [look.xaxis, look.yaxis]) {
    axis.tickfont.size = SLIDE.fontSize - 2;
    axis.title.font.size = SLIDE.fontSize;
  }
  const named = data.filter((trace) => trace.name && trace.mode?.includes("lines"));
  Object.assign(layout, {
    paper_bgcolor: plot.host.colour("paper"),
    title: {
      text: html("p", {}, titleOf(plot)).innerHTML,
      x: 0.02,
      y: 1,
      yanchor: "top",
      pad: { t: 20 },
      automargin: false,
      font: { size: 20 },
    },
    margin: { l: 80, r: 30, t: SLIDE.titleHeight, b: 30 },
    legend: { orientation: "h", x: 0, y: 0.01, yref: "container", font: { size: 14 } },
    ...(named.length > 1 && { showlegend: true }),
  });
  const height = Math.max(SLIDE.leastHeight, 1.2 * plot.clientHeight + SLIDE.titleHeight);
  const image = await Plotly.toImage(
    { data, layout },
    { format: "svg", width: SLIDE.width, height },
  );
  return decodeURIComponent(image.slice(image.indexOf(",") + 1));
}

// The figure's JSON, with the current theme's colours in place of the light theme's.
function themed({ figure, variables }, plot) {
  const style = getComputedStyle(plot);
  return Object.entries(variables).reduce(
    (json, [colour, variable]) =>
      json.replaceAll(`"${colour}"`, JSON.stringify(style.getPropertyValue(variable).trim())),
    figure,
  );
}

async function draw(plot) {
  const Plotly = await loadPlotly(plot.host.data.library);
  const { data } = plot.host; // the newest, if several arrived while waiting
  if (!plot.isConnected || plot.held) return;
  const json = themed(data, plot);
  const scale = typeScale();
  if (json + scale === plot.drawn) return;
  const first = !plot.drawn;
  plot.drawn = json + scale;
  const figure = JSON.parse(json, (key, value) =>
    key.endsWith("font") && value?.size ? { ...value, size: value.size * scale } : value,
  );
  const layout = { uirevision: "kept", ...figure.layout, autosize: true };
  await Plotly.react(plot, figure.data, layout, CONFIG);
  if (first) {
    listen(plot, Plotly);
    const save = saveButtons(() => titleOf(plot), { svg: () => forSlide(plot, Plotly) });
    save.classList.add("corner");
    plot.append(save);
  }
  plot.dataset.frames = Number(plot.dataset.frames ?? 0) + 1;
}

export default function (host) {
  const plot = Object.assign(host.root, { host });
  plot.classList.add("live-chart");
  return {
    draw({ height, description }) {
      plot.style.cssText = `position: relative; overflow: hidden; height: ${height}px`;
      Object.assign(plot, { role: "figure", ariaLabel: description });
      return draw(plot);
    },
    destroy() {
      plot.resizing?.disconnect();
      window.Plotly?.purge(plot);
    },
  };
}
