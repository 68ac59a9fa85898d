"""The report in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.extended

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if (path := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.mark.parametrize("width", [1280, 360], ids=["desktop", "phone"])
def test_the_report_is_offline_quiet_and_fits_the_screen(browser, full_study, tmp_path, width):
    alone = tmp_path / "report.html"
    shutil.copy(full_study[0] / "report.html", alone)
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))

    page.goto(alone.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")

    assert requests == [alone.as_uri()]
    assert errors == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".headline").bounding_box()["y"] < 400
    assert all(200 < figure.bounding_box()["width"] <= width for figure in page.locator("figure svg").all())
    assert page.locator("#x").count() == 0


@pytest.mark.parametrize("width", [1280, 390], ids=["desktop", "phone"])
def test_folded_the_report_is_short_and_opens_with_its_figure(browser, survival_study, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((survival_study / "report.html").as_uri())
    folded, captions = page.inner_text("body"), page.locator("figcaption:visible").all_inner_texts()
    first = page.locator("figure svg").first.bounding_box()

    assert len(folded.split()) <= 1500 and len(captions) <= 6
    assert [text.split(".")[0] for text in captions] == [f"Figure {n + 1}" for n in range(len(captions))]
    assert "Kaplan-Meier" in captions[0] and first["y"] + first["height"] <= 800

    page.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
    assert page.locator("figure:visible").count() == len(list(survival_study.glob("report_files/*.svg"))) > 10
    for fact in ("The learning curve", "Standardised differences", "SHA-256"):
        assert fact in page.inner_text("body") and fact not in folded
