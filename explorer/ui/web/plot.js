// Shared by both kinds of chart.

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// The figure's JSON, with the current theme's colours in place of the light theme's.
function themed({ figure, variables }, plot) {
  const style = getComputedStyle(plot);
  for (const [colour, variable] of Object.entries(variables)) {
    const value = JSON.stringify(style.getPropertyValue(variable).trim());
    figure = figure.replaceAll(`"${colour}"`, value);
  }
  return figure;
}

function findPlot({ parentElement, data }) {
  const plot =
    parentElement.querySelector(".live-chart") ??
    parentElement.appendChild(element("div", { className: "live-chart", role: "figure" }));
  plot.style.height = `${data.height}px`;
  plot.ariaLabel = data.description;
  return plot;
}

const countFrame = (plot) => (plot.dataset.frames = Number(plot.dataset.frames ?? 0) + 1);

// Streamlit may run a cleanup while the chart is still on the page.
const whenRemoved = (plot, cleanUp) => () => setTimeout(() => plot.isConnected || cleanUp());
