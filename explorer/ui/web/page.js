// Back and Forward step through the views that the visitor chose.
if (!window.explorerHistory) {
  window.explorerHistory = true;
  let hasActed = false;
  for (const type of ["pointerdown", "keydown", "input", "popstate"]) {
    const note = () => {
      hasActed = type !== "popstate";
    };
    addEventListener(type, note, true);
  }

  // Streamlit takes a typed date only once the focus moves from its box to another element.
  const enterDate = ({ key, target }) => {
    if (key !== "Enter" || !target.matches("[data-testid=stDateInputField] [role=spinbutton]"))
      return;
    Object.assign(target.closest(".stElementContainer"), { tabIndex: -1 }).focus();
  };
  addEventListener("keydown", enterDate, true);

  // Streamlit adds an entry whenever the address changes, even twice for one click.
  history.pushState = (...entry) => {
    History.prototype[hasActed ? "pushState" : "replaceState"].apply(history, entry);
    hasActed = false;
  };

  // A restarted app knows none of this page's controls, and would miss the first that is used.
  // Streamlit reconnects without drawing the page again, but does so for a step in the history.
  const app = document.querySelector("[data-test-connection-state]");
  new MutationObserver(() => {
    const { testConnectionState, testScriptState } = app.dataset;
    if (testConnectionState === "CONNECTED" && testScriptState === "notRunning")
      dispatchEvent(new PopStateEvent("popstate"));
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });
}
