"""The dashboard, in Chromium."""

import os
import re

import pytest
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import Chrome, ChromeOptions, ChromeService, Keys
from selenium.webdriver.common.by import By

from support import free_port, need, wait_until
from support.api import Api
from support.commands import gated, picky, shell

MARKUP = "<img src=x onerror=\"document.title='owned'\"><b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    options = ChromeOptions()
    options.binary_location = need("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "disable-component-update"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Chrome(options, ChromeService(need("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, api):
        self.browser = browser
        self.api = api
        browser.get("about:blank")
        browser.get_log("browser")
        browser.set_window_size(1280, 900)
        browser.get(f"http://anyone:{api.token}@127.0.0.1:{api.port}/")
        self.find("#connection", "mode")

    def go(self, view):
        self.browser.execute_script("location.hash = arguments[0]", f"#/{view}")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=""):
        """Waits for an element that shows the text."""

        def look():
            try:
                return next((e for e in self.all(selector) if text in e.text), None)
            except StaleElementReferenceException:
                return None

        return wait_until(look, f"{selector} with {text!r}")

    def confirm(self, question, outcome):
        self.find("#question", question)
        self.find("#confirm").click()
        self.find("#notice", outcome)

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def complaints(self):
        return [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]


@pytest.fixture
def page(errand, browser):
    errand.configure(
        handlers={"mail": picky(), "slow": gated()},
        schedules={"nightly": {"cron": "0 3 * * *", "zone": "Asia/Seoul", "queue": "mail"}},
    )
    yield Page(browser, Api(errand))
    errand.write("go", "")
    browser.get("about:blank")


def kill_jobs(api, *payloads):
    ids = [api.call("mail", payload)["id"] for payload in payloads]
    wait_until(lambda: api.handler("mail").get("dead") == len(ids), "the jobs to be dead")
    return ids


def test_live_views_follow_the_worker(errand, mode, page):
    page.api.submit("slow", "x")
    page.find(".gauge", "1 of ")
    errand.write("go", "")

    def throughput_rose():
        outlines = [path.get_attribute("d") for path in page.all(".chart:first-child path")]
        return any(float(y) < 100 for y in re.findall(r" ([\d.]+)", "".join(outlines)))

    wait_until(throughput_rose, "a line to leave the floor of its chart")
    page.go("workers")
    assert "Asia/Seoul" in page.find("tr", "nightly").text
    page.find("tr", f":{page.api.worker.pid}")
    assert page.complaints() == []
    page.api.worker.stop()
    page.find("#problem", "does not answer")


def test_dead_jobs_of_one_error_are_counted_then_retried(errand, durable_mode, page):
    kill_jobs(page.api, "full", "full", "unknown")
    errand.write("fixed", "")
    page.find("header a", "Errors").click()
    page.find("tbody tr:first-child", "full")
    page.find("button", "Delete all").click()
    page.find("#question", "Delete 2 jobs?")
    page.press(Keys.ESCAPE)
    page.find("button", "Retry all").click()
    page.confirm("Retry 2 jobs?", "Retried 2 jobs.")
    page.find("tbody tr:first-child", "unknown")
    assert page.api.handler("mail")["dead"] == 1


def test_jobs_are_searched_and_deleted_from_the_keyboard(page):
    ids = kill_jobs(page.api, "order-1", "order-2")
    page.find("tr a.alarm", "2").send_keys(Keys.ENTER)
    page.find("h2", "Dead jobs")
    page.find("input").send_keys("order-")
    page.api.submit("mail", "while typing")
    page.find(".states .dead", "3")
    page.press("2", Keys.ENTER)
    page.find("footer", "Looked at 3 jobs")
    page.find("button", "Delete all").send_keys(Keys.ENTER)
    page.find("#question", "Delete 1 job?")
    page.press(Keys.TAB)
    page.press(Keys.ENTER)
    page.find(".empty", "No job matches")
    page.api.get(f"/v1/jobs/{ids[0]}")
    page.api.get(f"/v1/jobs/{ids[1]}", expect=404)


def test_a_paused_handlers_job_says_so_and_can_be_cancelled(page):
    page.find("tr", "slow").find_element(By.TAG_NAME, "button").click()
    page.confirm("Pause 1 handler?", "Paused 1 handler.")
    page.find("button", "Resume")
    page.go(f"job?id={page.api.submit('slow', 'x')}")
    page.find(".reason", "paused")
    page.find("main button", "Cancel").click()
    page.confirm("Cancel 1 job?", "Cancelled 1 job.")
    page.find(".badge", "cancelled")


def test_a_jobs_data_stays_text_and_fits_a_narrow_screen(page):
    (job,) = kill_jobs(page.api, MARKUP + "x" * 300)
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    for view, sign in [
        ("", "Throughput"),
        ("workers", "Schedules"),
        ("errors", "Dead jobs by error"),
        ("jobs?state=dead", "Search"),
        (f"job?id={job}", f"Job {job}"),
    ]:
        page.go(view)
        content = page.find("main", sign).get_attribute("textContent")
        assert (MARKUP in content) == (view not in ("", "workers"))
        assert not page.all("main img, main b")
        assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 360
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert page.complaints() == []


def test_troubles_and_long_errors_are_spelt_out(errand, browser):
    trace = "printf 'Traceback:\\n  deep <b>\\nKeyError: 7\\n' >&2; exit 65"
    down = {"url": f"http://127.0.0.1:{free_port()}/"}
    chatty = shell("head -c 1000001 /dev/zero")
    errand.configure(handlers={"mail": shell(trace), "hook": down, "chatty": chatty})
    page = Page(browser, Api(errand))
    page.api.submit("hook", "x")
    page.find(".reason", "hook is down: ")
    (job,) = kill_jobs(page.api, "x")
    page.go("errors")
    page.find("td", "Traceback: … KeyError: 7")
    page.go(f"job?id={job}")
    page.find("pre", "Traceback:\n  deep <b>\nKeyError: 7")
    page.go(f"job?id={page.api.call('chatty', 'x')['id']}")
    page.find(".reason", "too large to keep")
    assert page.complaints() == []
    browser.get("about:blank")


def test_the_theme_is_remembered(page):
    def background():
        return page.find("body").value_of_css_property("background-color")

    light = background()
    page.find("#theme").click()
    dark = background()
    page.browser.refresh()
    page.find("#connection", "mode")
    assert light != dark == background()
