// All that travels with each rerun. The modules that do the work are fetched once, as files.

function render(component) {
  const { parentElement, data } = component;
  const stage = import(new URL(data.modules, document.baseURI));
  stage.then(({ draw }) => draw(parentElement.newest)); // which may have come meanwhile
  return () => setTimeout(() => stage.then(({ release }) => release(parentElement)));
}
