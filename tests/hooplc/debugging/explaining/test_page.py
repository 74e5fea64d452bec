"""The page, in a real browser."""

import re

import numpy as np
import pytest

import hooplc
from tests.browser import CUT_TEXT, LEAST_CONTRAST, browser, open_tab, show  # noqa: F401
from tests.hooplc.debugging.explaining.samples import (
    SURVEYED,
    best_of,
    clamp,
    gather,
    item,
    largest,
    line_of,
    marked_up,
    mean,
    power,
    product,
    survey,
    twice_the_mean,
)
from tests.typeinfer.snippets import define

# ruff: noqa: F811

TABS = "Lines", "Stages", "Graph", "Fixpoint", "Rewrites", "Checks", "Time"


@pytest.fixture(scope="module")
def gathering():
    return hooplc.explain(gather, (np.ones(3), np.zeros(2, "i8")))


@pytest.fixture(scope="module")
def surveying():
    return hooplc.explain(survey, SURVEYED)


def source_row(page, function, text):
    """On the first tab, or in the pane beside the others."""
    key = f'[data-keys="0:{line_of(function, text)}"]:visible'
    return page.locator(f"#source {key}, #lines {key}")


def is_in_view(locator):
    return locator.evaluate("""each => {
        const [own, pane] = [each, each.closest(".scroll")].map(e => e.getBoundingClientRect());
        return pane.top <= own.top && own.bottom <= pane.bottom + 1 && own.bottom <= innerHeight;
    }""")


def test_it_opens_on_what_each_line_costs(show, surveying):
    page = show(surveying.html)
    assert page.get_by_role("tab", selected=True).inner_text() == "Lines"
    assert "1 call of the interpreter in a loop" in page.locator("#tally").inner_text()
    for function, line, said in [
        (survey, "for i in", "i: int\nvectorised runs"),
        (survey, "out[i] =", "guarded out[i] can raise only in a fallback copy"),
        (survey, "for k in", "not vectorised it calls the interpreter, for np.unwrap(row)"),
        (survey, "row = ", "allocates in a loop rows[k] * 2.0 makes an array"),
        (survey, "unwrap(row)", "interpreter in a loop np.unwrap(row) is left to Python"),
        (survey, "unwrap(row)", "may raise IndexError: nothing shows that 0 is within axis 0"),
        (product, "for x in", "fastmath=True"),
    ]:
        assert said in source_row(page, function, line).inner_text()
    rules = source_row(page, survey, "for k in").locator('[data-kind="rules"]')
    assert "did not fire" not in rules.inner_text()
    rules.locator("summary").click()
    assert "version_loop did not fire: it needs that" in rules.inner_text()


def test_a_click_lands_on_the_vector_copy_and_the_others_are_next(show, surveying):
    page = show(surveying.html)
    source_row(page, survey, "out[i] =").click()
    page.get_by_role("button", name="Show this line in every stage").click()
    column = page.locator('[data-stage="optimised LLVM IR"]')
    match = column.locator(".matches small")
    assert match.inner_text().startswith("vector copy, 1 of ")
    assert is_in_view(column.locator(".picked", has_text="x double>").first)
    assert page.locator('[data-stage="SSA"] .matches').inner_text().startswith("fast copy, 1 of")
    names = []
    for _ in range(int(match.inner_text().split()[-1])):
        page.keyboard.press("n")
        names.append(match.inner_text().partition(",")[0])
    assert names.index("scalar copy") < names.index("fallback copy") and "vector" in names[-1]
    column.get_by_role("button", name="Previous match").click()
    captions = column.locator(".caption").all_inner_texts()
    assert f"fallback copy, line {line_of(survey, 'for i in')}" in captions

    graph = open_tab(page, "Graph")
    versioned = graph.locator("option", has_text=re.compile(r"survey.*loops\.")).last
    graph.get_by_label("Stage").select_option(versioned.inner_text())
    assert graph.locator(".matches").inner_text().startswith("fast copy, 1 of")
    assert graph.locator(".box h3", has_text="fast copy").count()


def escapes(xs, out):
    for i in hooplc.prange(len(xs)):
        z, n = 0.0, 0
        while n < 100 and z < 4.0:
            z = z * z + xs[i]
            n += 1
        out[i] = n


def test_a_loop_in_lanes_on_threads_is_said_to_be_and_is_where_a_click_lands(show):
    page = show(hooplc.explain(escapes, SURVEYED[:2]).html)
    outer = source_row(page, escapes, "for i").locator(".chip").all_inner_texts()
    assert outer[:2] == ["vectorised", "threaded"]
    assert "in lanes" in source_row(page, escapes, "while").inner_text()
    source_row(page, escapes, "z * z").click()
    column = open_tab(page, "Stages").locator('[data-stage="SSA"]')
    assert column.locator(".matches").inner_text().startswith("threaded vector copy, 1 of")
    assert re.search(r"float64x\d+ = multiply", column.locator(".picked").first.inner_text())


def test_a_tick_means_no_check_and_a_helpers_checks_are_listed_by_call(show, surveying):
    page = show(surveying.html)
    assert "✓" in source_row(page, survey, "if a[j] < 0").inner_text()
    partly = source_row(page, survey, "indices[0]").inner_text()  # a[j] alone is proved
    assert "✓" not in partly and f"on line {line_of(item, 'return')} of item" in partly
    checks = open_tab(page, "Checks")
    for call, status in ("item(a, j)", "removed"), ("indices[0]", "remains|in some copies"):
        rows = checks.locator("tr", has_text=f"inlined at line {line_of(survey, call)} of survey")
        text = rows.filter(has_text="bounds").inner_text()
        assert re.match(rf"({status})\s+samples.py:{line_of(item, 'return')}\s+item", text)


def test_without_fuel_every_check_is_said_to_be_made(show):
    page = show(hooplc.explain(gather, SURVEYED[:2], fuel=0).html)
    for name in ("Lines", "Checks"):
        text = open_tab(page, name).inner_text()
        assert "makes every check" in text and "no checks" not in text
    assert page.get_by_role("tab", name="Checks").inner_text() == "Checks"


def test_every_line_lights_its_code_in_every_stage(show, surveying):
    page = show(surveying.html)
    stages = open_tab(page, "Stages")
    stages.locator('[aria-pressed="false"]').evaluate_all("all => all.forEach(b => b.click())")
    dark = page.evaluate("""() => [...document.querySelectorAll("#source .row")].flatMap(row => {
        row.click();
        const isDark = column => !column.querySelector(".picked");
        return [...document.querySelectorAll(".column")].filter(isDark).map(column =>
            [row.querySelector(".text").innerText.trim(), column.querySelector("h2").innerText]);
    })""")
    # These only name a value, and so are no instruction.
    assert {line for line, _ in dark} <= {
        "t = 0.0",
        "result = 1.0",
        "most = 0.0",
        "return result",
        "t += small[0]",
    }
    assert all("no code here" in heading for _, heading in dark)

    source_row(page, survey, "products = ").click()
    assert page.locator('[data-stage="optimised LLVM IR"] .picked', has_text="fmul").count()
    source_row(page, survey, "continue").click()
    assert page.locator('[data-stage="LLVM IR"] .picked').first.inner_text().split()[0] == "br"
    graph = open_tab(page, "Graph")
    assert graph.locator(".box .picked").count()
    source_row(page, largest, "max(").click()
    assert "max" in graph.locator(".box .picked").first.inner_text()


def test_picking_a_line_lights_it_up_in_every_stage(show, gathering):
    page = show(gathering.html)
    open_tab(page, "Stages")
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
    assert "total: float = 0.0 | float64" in head.inner_text()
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
    remaining = open_tab(page, "Checks").locator("tbody tr", has_text="remains").first.inner_text()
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


@pytest.mark.parametrize(
    ("function", "arguments", "marked", "advice"),
    [
        (power, (2.0, 3), ["int here", "float here"], "write `return 1.0`"),
        (best_of, SURVEYED[:1], ["int here", "read here", "float64 here"], "`0.0` as item [0]"),
    ],
)
def test_an_error_marks_its_blocks(show, function, arguments, marked, advice):
    page = show(hooplc.explain(function, arguments).html)
    assert page.locator(".box.failed .fault .known").all_inner_texts() == marked
    assert advice in page.locator("#error").inner_text()


def test_an_error_at_the_end_of_a_long_function_opens_in_view(show):
    tests = "".join(f" if n > {k}:\n  n -= 1\n" for k in range(40))
    page = show(hooplc.explain(define(f"def f(n):\n{tests} return n.missing"), (1,)).html)
    assert is_in_view(page.locator("#error")) and is_in_view(page.locator(".box.failed .fault"))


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


def test_no_node_reads_as_broken_python(show, gathering):
    page = show(gathering.html)
    texts = [open_tab(page, name).text_content() for name in TABS]
    open_tab(page, "Fixpoint").get_by_role("button", name="Next withdrawal").click()
    texts.append(page.locator(".details:visible").inner_text())
    assert "total = 0.0 + " in texts[-1]
    assert not re.search(r"return return| = [\d.]+ \+= ", "\n".join(texts))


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


def test_a_long_array_function_draws_only_what_is_in_view(show):
    steps = "".join(f" b[{k}:] = a[{k}:] * b[{k}:]\n" for k in range(8))
    page = show(hooplc.explain(define(f"def f(a, b):\n{steps}"), [np.ones(3)] * 2).html)
    for name in TABS:
        open_tab(page, name)
    column = open_tab(page, "Stages").locator('[data-stage="LLVM IR"] .scroll')
    column.evaluate("pane => pane.scrollTop = pane.scrollHeight")
    column.get_by_text("}", exact=True).last.wait_for()
    rows = column.evaluate("pane => pane.scrollHeight") / 17
    assert column.locator(".row").count() < 80 and rows > 1000
    assert page.evaluate("document.querySelectorAll('*').length") < 6000


def test_the_lines_of_a_long_function_are_drawn_as_they_are_reached(show):
    body = " # a remark\n" * 400
    page = show(hooplc.explain(define(f"def f(n):\n{body} return n"), (1,)).html)
    assert page.locator("#lines .row").count() < 200
    open_tab(page, "Time")
    page.locator("#source .row").last.click()
    assert is_in_view(open_tab(page, "Lines").locator(".picked"))


def test_several_in_one_notebook_keep_to_themselves(show, gathering):
    style = "<style>.row, header { display: none }</style>"
    page = show(f"<meta charset='utf-8'>{style}{gathering._repr_html_() * 2}")
    one, other = page.frames[1:]
    source_row(one, gather, "total += ").click()
    open_tab(one, "Stages")
    assert one.locator(".picked").count() > 5
    assert other.locator(".picked").count() == 0
    assert other.locator("#title").inner_text().startswith("gather(")
    assert page.evaluate("[typeof data, scrollY]") == ["undefined", 0]
