"""The page of a trace, in a real browser."""

import pytest

from examples.engine.tiny.constants import CONSTANTS, propagate
from examples.engine.tiny.dead_assignments import prune
from examples.engine.tiny.ir import Compute, Move, Print
from hoopl import Fuel, Graph, Trace, combine
from tests.browser import CUT_TEXT, LEAST_CONTRAST, browser, open_tab, show  # noqa: F401
from tests.hoopl.support import UNKNOWN, loop, procedure, rewriting, when

# ruff: noqa: F811

COUNTING = procedure(
    Move("i", 0),
    Move("x", 1),
    loop("n", Compute("i", "i", "+", "x"), when("x", Print("i"), Move("x", 2))),
    Print("x"),
)
TABS = "Fixpoint", "Output", "Rewrites"


def traced(graph, amount=None, **options):
    fuel = Fuel(amount, trace=Trace(**options))
    prune.run(propagate.run(graph, UNKNOWN, fuel), fuel=fuel)
    return fuel.trace


def box(view, name):
    return view.locator(".box", has=view.page.locator("h3", has_text=name))


def test_the_visits_the_output_and_the_rewrites(show):
    page = show(traced(COUNTING).html)
    assert page.title() == "Trace of constants, liveness"
    page.get_by_role("button", name="Next withdrawal").click()
    details = page.locator(".details:visible")
    assert details.locator("h2").inner_text() == "L2_do visit 2"
    assert details.locator(".facts").first.inner_text().split() == ["x", "1", "i", "dropped", "0"]
    assert "i = 0 + 1" in details.locator('[data-group="Withdrawn"]').inner_text()
    assert "i = i + 1" in details.locator('[data-group="Made"]').inner_text()
    assert page.locator(".box.unvisited h3").all_inner_texts() == ["L4_else", "L6_endwhile"]

    output = open_tab(page, "Output")
    assert box(output, "L4_else").count() == 0
    output.get_by_label("Stage").select_option(index=1)
    assert box(output, "L0_entry").locator(".known").all_inner_texts() == ["-{i}"]
    headings = open_tab(page, "Rewrites").locator("h2").all_inner_texts()
    assert [text.split("\n")[0][:18] for text in headings][:2] == [
        "1. constants: kept",
        "1. constants: with",
    ]


def test_the_arrow_keys_still_step_after_the_dropdown_is_used(show):
    page = show(traced(COUNTING).html)
    chooser = page.get_by_label("Pass")
    chooser.select_option(index=1)
    chooser.focus()
    page.keyboard.press("ArrowRight")
    assert page.locator("#visit").inner_text().startswith("2 of ")
    assert "liveness" in chooser.input_value()


def test_a_block_keeps_the_selection_and_its_facts_close(show):
    page = show(traced(COUNTING).html)
    output = open_tab(page, "Output")
    block, details = box(output, "L2_do"), output.locator(".details")
    row = block.locator(".row", has_text="i = i + 1")
    for target in (row, row, block.locator("h3")):
        target.click()
        assert "picked" in row.get_attribute("class") and details.is_visible()
    details.get_by_role("button", name="Close").click()
    assert details.is_hidden()
    row.click()
    page.keyboard.press("Escape")
    assert details.is_hidden() and "picked" in row.get_attribute("class")
    assert "i = i + x" in open_tab(page, "Rewrites").locator(".picked").first.inner_text()


def test_only_what_is_in_view_is_drawn_and_zoom_keeps_the_place(show):
    diamonds = [when("c", Move("x", number)) for number in range(400)]
    page = show(traced(procedure(*map(Print, range(3000)), *diamonds)).html)
    count = "document.querySelectorAll('*').length"
    assert page.evaluate(count) < 1000
    page.locator(".timeline span").nth(100).click()
    current = page.locator(".box.current")

    def centre():
        frame = current.bounding_box()
        return frame["y"] + frame["height"] / 2

    before = centre()
    for name in ("Zoom in", "Zoom in", "Zoom out"):
        page.get_by_role("button", name=name).click()
        assert 0 < before < 700 and centre() == pytest.approx(before, abs=3)
    page.locator(".canvas").evaluate("pane => pane.scrollTop = 17 * 1.25 * 2000")
    page.get_by_text("print 2010").wait_for()
    open_tab(page, "Rewrites")
    assert page.evaluate(count) < 2000


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_is_whole_and_readable_in_a_narrow_window(show, scheme):
    name = "a_very_long_name_" * 6
    page = show(traced(COUNTING.map_nodes(lambda n: Move(name, 1) if n == Print("x") else n)).html)
    page.set_viewport_size({"width": 900, "height": 900})
    page.emulate_media(color_scheme=scheme)
    page.get_by_role("button", name="Next withdrawal").click()
    box(page.locator("main"), "L2_do").locator(".row").first.click()
    for tab in TABS:
        open_tab(page, tab)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5 and page.evaluate(CUT_TEXT) == []


def test_a_pass_that_raised_opens_on_its_error(show):
    def broken(node, _known):
        return 1 // 0 if node == Print("x") else None

    fuel = Fuel(trace=Trace())
    propagate.run(COUNTING, UNKNOWN, fuel)
    with pytest.raises(ZeroDivisionError):
        rewriting(broken).run(COUNTING, UNKNOWN, fuel)
    assert "raised by rule 'broken'" in show(fuel.trace.html).locator(".failure").inner_text()


def test_odd_traces_and_marked_up_text(show):
    markup = "</script><img src=x> $title [no units](x) \ud800"
    fuel = Fuel(1, trace=Trace(title=markup, show=lambda node: f"{node} {markup}"))
    both = combine(one=propagate, other=propagate)
    for graph in (Graph.of(), when("c", Compute("x", 1, "+", 2))):
        both.run(graph, fuel=fuel, at_entry=both.lattice.of(CONSTANTS.of(), CONSTANTS.of()))
    propagate.run(Graph.of_blocks([]), fuel=fuel)
    for trace in (Trace(), fuel.trace):
        page = show(trace.html)
        for tab in reversed(TABS):
            chooser = open_tab(page, tab).locator("select")
            for index in [2, 0, 1] if chooser.count() else []:
                chooser.select_option(index=index)
    assert page.locator("img").count() == 0 and page.title().startswith(markup[:-1])
    assert "[no units](x)" in page.locator(".box:visible").first.inner_text()


def test_in_a_notebook_and_in_a_file(show, tmp_path):
    trace = traced(COUNTING)
    trace.save(tmp_path / "trace.html")
    assert (tmp_path / "trace.html").read_text("utf-8") == trace.html
    page = show(f"<meta charset='utf-8'><main hidden>{trace._repr_html_() * 2}</main>")
    page.evaluate("document.querySelector('main').hidden = false")  # a cell gets its size late
    one, other = page.frames[1:]
    one.locator('.drawing[style*="scale(1)"]').wait_for(state="attached")
    one.get_by_role("button", name="Next visit").click()
    assert [each.locator("#visit").inner_text()[0] for each in (one, other)] == ["2", "1"]
