"""Driving Firefox and WebKit through Selenium, as Playwright drives only its own builds of them.

with Server() as server, BROWSERS["webkit"](theme="dark", size=(1024, 768)) as tab:
    tab.open(f"{server.url}/?lesson=3").settle().click("Next").settle().screenshot("step.png")
"""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

PATIENCE = 60  # seconds; only a failing test waits this long
QUIET_FIREFOX = {
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # its other background services then reach no host
    "toolkit.telemetry.enabled": False,
}
NOTE_FAULTS = """window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));"""
IS_IDLE = """
if (!document.querySelector("[data-test-script-state=notRunning] .st-key-top_bar"))
  window.idleSince = performance.now();
return performance.now() - window.idleSince > 300;"""


class Tab:
    """A browser's one tab. `driver` is Selenium's, and `run` executes JavaScript in the page."""

    def __init__(self, driver, size):
        self.driver, self.run = driver, driver.execute_script
        driver.set_window_size(*size)
        frame = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        driver.set_window_size(size[0] + frame[0], size[1] + frame[1])

    def open(self, url):
        """Load any page, even a `file:` one. After one of the app's, call `settle`."""
        self.driver.get(url)
        self.run(NOTE_FAULTS)
        return self

    def until(self, condition):
        """Wait until `condition()` returns something true, and return that."""
        wait = WebDriverWait(self.driver, PATIENCE, 0.1, ignored_exceptions=[WebDriverException])
        return wait.until(lambda _: condition())

    def settle(self):
        """Wait until the app's script has been idle for a moment."""
        self.run("window.idleSince = performance.now()")
        self.until(lambda: self.run(IS_IDLE))
        return self

    def find(self, selector):
        """Wait for the first element that matches this CSS selector."""
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector))

    def click(self, label):
        """Click the visible button or link that has this text."""

        def clicked():
            path = f'(//button|//a)[descendant-or-self::*[normalize-space()="{label}"]]'
            for element in self.driver.find_elements(By.XPATH, path):
                if element.is_displayed():
                    element.click()
                    return True
            return False

        self.until(clicked)
        return self

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))
        return self

    @property
    def faults(self):
        """The errors that scripts have thrown since the page finished loading."""
        return self.run("return window.faults")


@contextmanager
def firefox(theme="light", size=(1366, 768), downloads=None):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    options.add_argument("-headless")
    preferences = QUIET_FIREFOX | {"ui.systemUsesDarkTheme": int(theme == "dark")}
    if downloads:
        preferences |= {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    for name, value in preferences.items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(_program("geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        yield Tab(driver, size)


@contextmanager
def webkit(theme="light", size=(1366, 768)):
    """WebKitGTK stands in for Safari. It has no headless mode, so it gets a virtual screen."""
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    command = [_program("Xvfb"), "-displayfd", "1", "-screen", "0", "1920x1200x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            looks = {"DISPLAY": f":{screen.stdout.readline().strip()}", "NO_AT_BRIDGE": "1"}
            looks["GTK_THEME"] = "Adwaita:dark" if theme == "dark" else "Adwaita"
            service = webdriver.WebKitGTKService(
                _program("WebKitWebDriver"), env=os.environ | looks
            )
            with webdriver.WebKitGTK(options, service) as driver:
                yield Tab(driver, size)
        finally:
            screen.terminate()


def _program(name):
    """Without a path, Selenium would download a driver."""
    if not (path := shutil.which(name)):
        raise FileNotFoundError(f"{name} is not on PATH. See tests/platforms/install.sh.")
    return path


BROWSERS = {"firefox": firefox, "webkit": webkit}
