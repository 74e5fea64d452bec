"""The page, in a real browser."""

import numpy as np
import pytest

import hooplc
from tests.browser import CUT_TEXT, LEAST_CONTRAST, browser, open_tab, show  # noqa: F401
from tests.hooplc.debugging.explaining.samples import (
    clamp,
    gather,
    line_of,
    marked_up,
    mean,
    twice_the_mean,
)

# ruff: noqa: F811

TABS = "Stages", "Graph", "Fixpoint", "Rewrites", "Checks", "Time"


@pytest.fixture(scope="module")
def gathering():
    return hooplc.explain(gather, (np.ones(3), np.zeros(2, "i8")))


def source_row(page, function, text):
    return page.locator(f'#source [data-keys="0:{line_of(function, text)}"]')


def test_picking_a_line_lights_it_up_in_every_stage(show, gathering):
    page = show(gathering.html)
    row = source_row(page, gather, "total += ")
    assert row.locator(".types").inner_text() == "total: float64"
    row.click()
    lit = page.locator(".column:visible").evaluate_all(
        """columns => Object.fromEntries(columns.map(column => {
            const rows = [...column.querySelectorAll(".picked")];
            const [first, pane] = [rows[0], column].map(each => each.getBoundingClientRect());
            const isInView = pane.top < first.top && first.bottom <= pane.bottom;
            return [column.dataset.stage, isInView ? rows.map(r => r.textContent).join() : ""];
        }))"""
    )
    assert all(lit.values())
    assert "total += " in lit["source"] and "iadd.float64" in lit["specialise"]
    assert "float64 = add" in lit["SSA"]
    assert "fadd" in lit["LLVM IR"] and "fadd" in lit["optimised LLVM IR"]

    # The other way: from inlined code to the callee's own line.
    page.locator('[data-stage="specialise"] .row', has_text="= gt.").click()
    assert "picked" in source_row(page, clamp, "return").get_attribute("class")
    page.keyboard.press("ArrowUp")
    assert "picked" in source_row(page, clamp, "def").get_attribute("class")
    page.keyboard.press("Escape")
    assert page.locator(".picked").count() == 0


def test_the_graph_the_visits_the_checks_and_the_times(show, gathering):
    page = show(gathering.html)
    graph = open_tab(page, "Graph")
    head = graph.locator(".box", has=page.locator("h3", has_text="for_1"))
    assert "total: float64 | float = 0.0" in head.inner_text()
    assert graph.locator(".arrow.back").count() == 1
    assert graph.locator(".box").evaluate_all(
        "all => all.every(b => b.scrollHeight <= b.clientHeight)"
    )
    head.locator("h3").click()
    assert "indices" in graph.locator(".details").inner_text()

    fixpoint = open_tab(page, "Fixpoint")
    page.keyboard.press("ArrowRight")
    assert page.locator("#visit").inner_text().startswith("2 of ")
    fixpoint.get_by_role("button", name="Next withdrawal").click()
    assert "iadd.float(0.0, " in fixpoint.locator('[data-group="Withdrawn"]').inner_text()
    assert "iadd.float64(total, " in fixpoint.locator('[data-group="Made"]').inner_text()

    assert "prune_branch" in open_tab(page, "Rewrites").inner_text()
    remaining = open_tab(page, "Checks").locator("tr", has_text="remains").first.inner_text()
    assert "a[clamp(indices[i], 99)]" in remaining and "IndexError" in remaining
    assert open_tab(page, "Time").locator(".bar").count() == len(gathering.seconds)


def test_a_failed_join_is_the_first_thing_shown(show):
    page = show(hooplc.explain(twice_the_mean, (np.ones(3),)).html)
    assert page.locator("#status").inner_text() == "does not compile"
    assert page.locator(".box.failed .mismatch").inner_text() == "total: float64 | int = 0"
    assert source_row(page, mean, "total = 0").locator(".remark").inner_text() == "int here"
    assert "help: write `total = 0.0`" in page.locator("#error").inner_text()
    for name in TABS:
        assert open_tab(page, name).inner_text()


def test_the_users_source_stays_text(show):
    page = show(hooplc.explain(marked_up, (1,)).html)
    for name in TABS:
        open_tab(page, name)
    assert page.locator("img, #injected").count() == 0
    assert page.title() == "marked_up(int) -> int"
    comment = source_row(page, marked_up, "onerror").inner_text()
    assert (
        """</script><img src=x onerror="document.title='run'"> <!-- $title ${x} [no m](x) &amp;"""
        in comment
    )


def test_light_and_dark(show, gathering):
    page = show(gathering.html)
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) == "rgb(21, 24, 29)"
    page.click("#theme")
    assert page.evaluate(background) == "rgb(255, 255, 255)"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_is_whole_and_readable_in_a_narrow_window(show, gathering, scheme):
    page = show(gathering.html)
    page.set_viewport_size({"width": 900, "height": 700})
    page.emulate_media(color_scheme=scheme)
    source_row(page, gather, "total += ").click()
    for name in TABS:
        open_tab(page, name)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5 and page.evaluate(CUT_TEXT) == []


def test_a_listing_draws_only_the_rows_in_view(show):
    explanation = hooplc.explain(lambda a, b: (a * b + a).sum() / (a - b).max(), [np.ones(3)] * 2)
    column = show(explanation.html).locator('[data-stage="LLVM IR"]')
    column.evaluate("pane => pane.scrollTop = pane.scrollHeight")
    column.get_by_text("}", exact=True).last.wait_for()
    assert column.locator(".row").count() < 80 < column.evaluate("pane => pane.scrollHeight") / 17


def test_several_in_one_notebook_keep_to_themselves(show, gathering):
    style = "<style>.row, header { display: none }</style>"
    page = show(f"<meta charset='utf-8'>{style}{gathering._repr_html_() * 2}")
    one, other = page.frames[1:]
    source_row(one, gather, "total += ").click()
    assert one.locator(".picked").count() > 5
    assert other.locator(".picked").count() == 0
    assert other.locator("#title").inner_text().startswith("gather(")
    assert page.evaluate("[typeof data, scrollY]") == ["undefined", 0]
