"""The machine's own Chromium and Firefox, for tests marked `browser`. Neither can look up any host's name."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import JavascriptException, NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.support.wait import WebDriverWait

from tests.servers import require

_CHROMIUM_FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
_CHROMIUM_FLAGS += " disable-component-update" + " no-sandbox" * (os.geteuid() == 0)
_FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "fission.autostart": False,  # with the next, few processes serve every page, which is quicker
    "dom.ipc.processPrelaunch.enabled": False,
}


def _program(*names):
    """Given no path, Selenium would download one."""
    require(path := next(filter(None, map(shutil.which, names)), None), f"{names[0]} on the PATH")
    return path


def _chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium")
    for flag in [*_CHROMIUM_FLAGS.split(), "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.preferences.update(_FIREFOX_SETTINGS)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class Tab:
    def __init__(self, browser):
        self.driver = {"chromium": _chromium, "firefox": _firefox}[browser]()
        self.run = self.driver.execute_script
        self.resize(1000, 800)

    def resize(self, width, height):
        """Of the page, without the window's frame."""
        frame = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_size(width + frame[0], height + frame[1])

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def find(self, selector):
        return self.until(lambda: self.driver.find_element("css selector", selector))

    def each(self, selector, expression="node.innerText"):
        """A JavaScript expression's value for each `node` that matches."""
        return self.run(f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})", selector)

    def text(self, selector):
        return " ".join(" ".join(self.each(selector, "node.checkVisibility() ? node.innerText : ''")).split())

    def boxes(self, selector):
        return self.each(selector, "node.getBoundingClientRect().toJSON()")

    def press(self, *keys):
        """As a keyboard does: they go to whatever has the focus."""
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def press_with(self, modifier, key):
        webdriver.ActionChains(self.driver, duration=0).key_down(modifier).send_keys(key).key_up(modifier).perform()

    def has_focus(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def until(self, condition):
        passing = JavascriptException, NoSuchElementException, StaleElementReferenceException
        return WebDriverWait(self.driver, 30, 0.05, passing).until(lambda _: condition())
