import os
import shutil

import pytest

IN_CI = "CI" in os.environ  # read now, because each test gets a clean environment


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        if IN_CI:
            pytest.fail("CI must test the report in Chromium, and found none")
        pytest.skip("needs Chromium on the PATH, which .ci/run installs")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a page. It must have asked for nothing but itself, and logged no error, by the end of the test."""
    contexts, trouble = [], []

    def visit(path, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        page.trouble = trouble
        return page

    yield visit
    for context in contexts:
        context.close()
    assert trouble == []
