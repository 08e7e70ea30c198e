# SPDX-License-Identifier: GPL-2.0
"""What the page's tests share: one browser, and reading and working a page as a person does."""

import atexit
import functools

from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

import browser
from harness import Case

# One call, as each takes the driver some milliseconds.
READ_TABLE = """
    const table = document.querySelector(`#live-${arguments[0]} table`);
    const headings = [...table.tHead.rows[0].cells].map(cell => cell.innerText);
    return [...table.tBodies[0].rows].filter(row => row.cells.length > 1).map(row => ({
        name: row.querySelector(".label").textContent,
        ...Object.fromEntries([...row.cells].map((cell, i) => [headings[i], cell.innerText])),
    }));
"""


@functools.cache
def shared_browser():
    driver = browser.start()
    atexit.register(driver.quit)
    return driver


def number(text):
    return int(text.replace(",", "").replace("−", "-"))


class PageCase(Case):
    def setUp(self):
        super().setUp()
        self.browser = shared_browser()

    def tearDown(self):
        """Exceptions, and whatever the page's policy refused, end up in the console."""
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, command, *arguments, **more):
        self.pebsdump(command, "--html=page.html", *arguments, **more)
        self.browser.get((self.dir / "page.html").as_uri())

    def emulate(self, command, settings, undo):
        self.browser.execute_cdp_cmd(f"Emulation.{command}", settings)
        self.addCleanup(self.browser.execute_cdp_cmd, f"Emulation.{command}", undo)

    def disable_scripts(self):
        self.emulate("setScriptExecutionDisabled", {"value": True}, {"value": False})

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def find_all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        return self.find(selector).text

    def rows(self, key):
        return self.browser.execute_script(READ_TABLE, key)

    def names(self, key):
        return [row["name"] for row in self.rows(key)]

    def samples(self, key):
        return {row["name"]: number(row["Samples"]) for row in self.rows(key) if row["Samples"]}

    def reveal(self, node):
        """The driver would scroll it to the top, which the bar covers."""
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", node)
        return node

    def click(self, key, text):
        """A row's name or a heading, in one table."""
        self.reveal(self.browser.find_element(
            "xpath", f"//*[@id='live-{key}']//button[.='{text}' or span[1]='{text}']")).click()

    def choose(self, menu, text):
        Select(self.reveal(self.find(menu))).select_by_visible_text(text)

    def press(self, keys, holding=()):
        actions = ActionChains(self.browser)
        for key in holding:
            actions.key_down(key)
        actions.send_keys(keys)
        for key in holding:
            actions.key_up(key)
        actions.perform()

    def drag(self, start, end):
        """Each is a pair of fractions, of the heat map's width and height."""
        area, actions = self.reveal(self.find("#map")), ActionChains(self.browser, duration=0)
        size = area.size
        for (x, y), act in (start, actions.click_and_hold), (end, actions.release):
            actions.move_to_element_with_offset(area, int((x - 0.5) * size["width"]),
                                                int((y - 0.5) * size["height"]))
            act()
        actions.perform()
