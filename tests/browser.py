"""A real browser for the tests of pages. Import both fixtures."""

import shutil

import pytest

QUIET = "gpu quic background-networking component-update sync"

LEAST_CONTRAST = """() => {
    const paint = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
    const lightness = (...layers) => {
        for (paint.fillStyle of layers) paint.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(c => (c / 255) ** 2.2);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    let least = 21;
    for (const each of document.querySelectorAll("body :not(:disabled, option)")) {
        if (!each.offsetParent || ![...each.childNodes].some(node => node.data?.trim())) continue;
        const layers = [];
        for (let up = each; up; up = up.parentElement) {
            if (getComputedStyle(up).opacity < 1) return 0;
            layers.unshift(getComputedStyle(up).backgroundColor);
        }
        const [back, text] = [lightness(...layers), lightness(getComputedStyle(each).color)];
        least = Math.min(least, Math.max(back / text, text / back));
    }
    return least;
}"""
"""The least ratio of any text on show to its background. WCAG asks for 4.5."""

CUT_TEXT = """() =>
    [...document.querySelectorAll("body, header, .toolbar, .heading, .box, .details")]
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText)"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    with playwright.sync_playwright() as driver:
        flags = [f"--disable-{name}" for name in QUIET.split()]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. It must make no request and log no error."""
    page, faults = browser.new_page(viewport={"width": 1300, "height": 700}), []
    path = tmp_path / "page.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.locator(f'[data-view="{name}"]')
