// All that travels with each rerun. The modules that do the work are fetched once, as files.

export default function (component) {
  const stage = import(new URL(component.data.modules, document.baseURI));
  stage.then(({ draw }) => draw(component));
  return () => setTimeout(() => stage.then(({ release }) => release(component.parentElement)));
}
