"""The page, in the system's Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, url):
    page, errors, addresses = browser.new_page(viewport={"width": 360, "height": 640}), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    visit(page, url)
    yield page
    page.close()
    assert not errors
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)


def visit(page, url):
    page.goto(url)
    expect(page.locator("#customer")).to_be_focused()


def send(page, text):
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def test_a_conversation_by_keyboard_alone(page):
    send(page, "Can I return my rug?")
    expect(page.locator("#suggestions button").first).to_contain_text(re.compile(r"\d+%Of course"))
    page.keyboard.type("Of cou")
    expect(page.locator("#offer")).to_contain_text("rse, within 30 days.")
    page.keyboard.press("Tab")
    expect(page.locator("#agent")).to_have_value(re.compile("^Of course, within 30 days."))
    page.keyboard.press("Alt+1")
    page.keyboard.press("Enter")
    send(page, "It is zed@example.org.")
    expect(page.locator("#suggestions .copied").first).to_have_text("zed@example.org")
    expect(page.locator("#suggestions .blank").first).to_have_text("<number>")
    page.keyboard.press("Alt+1")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Fill in the blank first.")
    send(page, "R-1")
    expect(page.locator("#turns p").last).to_contain_text("example.org. Your reference is R-1.")


def test_text_stays_text_and_fits_a_phone(page):
    text = "<img src=x onerror=alert(1)><b>" + "x" * 200
    send(page, text)
    expect(page.locator("#turns p")).to_have_text(text)
    expect(page.locator("#status")).to_contain_text("No suggestion")
    assert page.locator("#turns p *").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_enter_within_chinese_input_sends_nothing(page):
    send(page, "你好")
    session = page.context.new_cdp_session(page)
    session.send("Input.imeSetComposition", {"text": "nh", "selectionStart": 2, "selectionEnd": 2})
    session.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "Enter"})
    expect(page.locator("#turns p")).to_have_count(1)
    send(page, "您好")
    expect(page.locator("#turns p")).to_have_text(["你好", "您好"])


def test_it_asks_for_a_key(page, serving, support_path):
    with serving(support_path, "--api-key", "s3cret") as server:
        visit(page, server.url)
        send(page, "When do you open?")
        expect(page.locator("#key")).to_be_focused()
        send(page, "s3cret")
        expect(page.locator("#suggestions")).to_contain_text("We open at 9:00")
