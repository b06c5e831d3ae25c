// A plotly chart that is updated with Plotly.react, and never remounted.

const CONFIG = {
  displaylogo: false,
  showSendToCloud: false,
  showTips: false,
  modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d"]],
};

function loadPlotly(url) {
  window.explorerPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url });
    script.onload = () => resolve(window.Plotly);
    script.onerror = reject;
    document.head.append(script);
  });
  return window.explorerPlotly;
}

function themed(json, variables, element) {
  const style = getComputedStyle(element);
  for (const [colour, variable] of Object.entries(variables)) {
    json = json.replaceAll(`"${colour}"`, JSON.stringify(style.getPropertyValue(variable).trim()));
  }
  return json;
}

function listen(plot, Plotly) {
  plot.on("plotly_click", ({ points: [point] }) => {
    const { data, setTriggerValue } = plot.component;
    if (data.clickable) setTriggerValue("click", { on: point.customdata ?? [point.x, point.y] });
  });
  plot.on("plotly_afterplot", () => drawLabels(plot));
  plot.on("plotly_relayouting", () => drawLabels(plot));
  // A redraw in the middle of a drag would cancel it, so frames wait for the release.
  plot.addEventListener("pointerdown", () => {
    plot.held = true;
    const release = () => setTimeout(() => ((plot.held = false), draw(plot)), 50);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, release, { once: true });
  });
  plot.resizing = new ResizeObserver(() => {
    if (plot.clientWidth && Math.abs(plot.clientWidth - plot._fullLayout.width) > 1) {
      Plotly.Plots.resize(plot);
    }
  });
  plot.resizing.observe(plot);
  drawLabels(plot);
}

async function draw(plot) {
  const Plotly = await loadPlotly(plot.component.data.library);
  const { data } = plot.component; // the newest, if several arrived while waiting
  if (!plot.isConnected || plot.held) return;
  const json = themed(data.figure, data.variables, plot);
  if (json === plot.drawn) return;
  const first = !plot.drawn;
  plot.drawn = json;
  const figure = JSON.parse(json);
  const layout = { uirevision: "kept", ...figure.layout, autosize: true };
  await Plotly.react(plot, figure.data, layout, CONFIG);
  if (first) listen(plot, Plotly);
  plot.dataset.frames = Number(plot.dataset.frames ?? 0) + 1;
}

export default function (component) {
  const { parentElement, data } = component;
  let plot = parentElement.querySelector(".live-chart");
  if (!plot) {
    plot = Object.assign(document.createElement("div"), { className: "live-chart" });
    plot.setAttribute("role", "figure");
    parentElement.append(plot);
  }
  plot.style.height = `${data.height}px`;
  plot.setAttribute("aria-label", data.description);
  plot.component = component;
  draw(plot);
  // Streamlit may run this while the chart is still on the page.
  return () =>
    setTimeout(() => {
      if (plot.isConnected) return;
      plot.resizing?.disconnect();
      window.Plotly?.purge(plot);
    });
}
