"""Headless Chromium, and a report's page as a user handles it."""
import os

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

import charted
from harness import need_command, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage"]


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = need_command("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium will not start as root with its sandbox on.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(need_command("chromedriver", "chromium-driver")),
                            options=options)


def showing(chromium, folder):
    """The body of a fixture that opens the report of some records, and wants a silent console."""
    page = Page(chromium)

    def open_report(*records, **window):
        page.open(charted.convert(folder, "html", *records), **window)
        return page
    yield open_report
    assert page.errors() == []


class Page:
    def __init__(self, chromium):
        self.chromium = chromium

    def open(self, path, width=1200, height=900, scheme="light"):
        self.chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.chromium.get(path.as_uri())
        self.settle()

    def settle(self):
        """Charts are drawn in the frame after the one that gives them a width."""
        self.chromium.execute_async_script(
            "const next = requestAnimationFrame; next(() => next(() => next(arguments[0])));")

    def errors(self):
        """What the console has got since the last call: script errors and refused loads."""
        return self.chromium.get_log("browser")

    def evaluate(self, expression, *arguments):
        return self.chromium.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.chromium.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                             selector)

    def click(self, selector, text):
        elements = self.chromium.find_elements(By.CSS_SELECTOR, selector)
        element = elements[self.texts(selector).index(text)]
        # At the window's edge it could lie under the flame graph's caption.
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def follow(self, text):
        before = self.texts("main")
        self.click("a", text)
        wait_until(lambda: self.texts("main") != before, f"the view behind {text}")
        self.settle()

    def back(self):
        before = self.texts("main")
        self.chromium.back()
        wait_until(lambda: self.texts("main") != before, "the view before")
        self.settle()

    def press(self, keys):
        """Types into whatever has the focus."""
        self.chromium.switch_to.active_element.send_keys(keys)

    def column(self, table, heading):
        number = self.texts(f"#{table} th").index(heading) + 1
        return self.texts(f"#{table} td:nth-child({number})")

    def pairs(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd:last-child")))

    def point(self, chart, tick, down=30):
        """Moves the mouse into a chart, above a label of its time axis."""
        labels = f"#chart-{chart} text.middle"
        x = self.evaluate("Number(document.querySelectorAll(arguments[0])[arguments[1]]"
                          ".getAttribute('x'))", labels, self.texts(labels).index(tick))
        plot = self.find(f"#chart-{chart} .plot")
        self.evaluate("arguments[0].scrollIntoView({block: 'nearest'})", plot)
        box = self.evaluate("arguments[0].getBoundingClientRect().toJSON()", plot)
        actions = ActionChains(self.chromium, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(int(box["x"] + x), int(box["y"] + down))
        actions.perform()

    def drag(self, chart, first_tick, last_tick):
        self.point(chart, first_tick)
        ActionChains(self.chromium).click_and_hold().perform()
        self.point(chart, last_tick)
        ActionChains(self.chromium).release().perform()

    def tooltip(self):
        """Its heading, and its figures by name."""
        assert self.find(".tooltip").is_displayed()
        return self.find(".tooltip strong").text, dict(zip(
            self.texts(".tooltip div > :nth-child(2)"), self.texts(".tooltip .number")))
