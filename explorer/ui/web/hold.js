// Makes every button and download use what was typed just before it was pressed.
// This is sent with the page, because a visitor can type and press before any module has arrived.
if (!window.heldPresses) {
  window.heldPresses = []; // presses.js replays them
  const BUTTONS = ".stButton button, .stDownloadButton button";
  let justTyped = false;
  let isReplaying = false;

  // A rerun may have replaced the button, so it is found again by its label and its key.
  const replay = (button) => {
    const identity = (each) =>
      `${each.textContent} ${each.closest(".stElementContainer").className.match(/st-key-\S+/)}`;
    const wanted = identity(button);
    const again = [...document.querySelectorAll(BUTTONS)].find((each) => identity(each) === wanted);
    isReplaying = true;
    (button.isConnected ? button : again)?.click();
    isReplaying = false;
  };

  // A box sends its text when it loses the focus. A press in the same moment, and any download,
  // waits until the page has been drawn from that text.
  const hold = (event) => {
    const button = event.target.closest(BUTTONS);
    const isDownload = button?.closest(".stDownloadButton");
    if (!button || isReplaying || !(justTyped || isDownload)) return;
    event.stopPropagation();
    window.heldPresses.push(() => replay(button));
    dispatchEvent(new Event("explorer:held"));
  };

  addEventListener("click", hold, true);
  addEventListener("focusout", ({ target }) => {
    if (!target.matches("input, textarea, [role=spinbutton]")) return;
    justTyped = true;
    setTimeout(() => {
      justTyped = false;
    });
  });
}
