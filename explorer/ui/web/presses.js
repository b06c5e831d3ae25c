// Makes every button and download use what was typed just before it was pressed.

const BUTTONS = ".stButton button, .stDownloadButton button";
const nextTask = () => new Promise((resolve) => setTimeout(resolve));

const mounted = Promise.withResolvers(); // A press can come before this component is drawn.
let host;
let justTyped = false;
let isReplaying = false;

// A rerun may have replaced the button, so it is found again by its label and its key.
function replay(button) {
  const identity = (each) =>
    `${each.textContent} ${each.closest(".stElementContainer").className.match(/st-key-\S+/)}`;
  const wanted = identity(button);
  const again = [...document.querySelectorAll(BUTTONS)].find((each) => identity(each) === wanted);
  isReplaying = true;
  (button.isConnected ? button : again)?.click();
  isReplaying = false;
}

// A box sends its text when it loses the focus. A press in the same moment, and any download, waits
// until the page has been drawn from that text.
function holdPress(event) {
  const button = event.target.closest(BUTTONS);
  const isDownload = button?.closest(".stDownloadButton");
  if (!button || isReplaying || !(justTyped || isDownload)) return;
  event.stopPropagation();
  mounted.promise.then(() => host.afterRerun(() => replay(button)));
}

addEventListener("click", holdPress, true);
addEventListener("focusout", async ({ target }) => {
  if (!target.matches("input, textarea, [role=spinbutton]")) return;
  justTyped = true;
  await nextTask();
  justTyped = false;
});

export default function (given) {
  host = given;
  mounted.resolve();
  return { draw() {} };
}
