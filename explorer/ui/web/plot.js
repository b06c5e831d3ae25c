// Shared by both kinds of chart.

// The figure's JSON, with the current theme's colours in place of the light theme's.
export function themed({ figure, variables }, plot) {
  const style = getComputedStyle(plot);
  return Object.entries(variables).reduce(
    (json, [colour, variable]) =>
      json.replaceAll(`"${colour}"`, JSON.stringify(style.getPropertyValue(variable).trim())),
    figure,
  );
}

export function framePlot({ root, data }) {
  root.classList.add("live-chart");
  root.style.height = `${data.height}px`;
  Object.assign(root, { role: "figure", ariaLabel: data.description });
}

export function countFrame(plot) {
  plot.dataset.frames = Number(plot.dataset.frames ?? 0) + 1;
}
