"""The code in the engine's pages runs, and prints the text that follows it."""

import re

import pytest

EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


@pytest.mark.parametrize("page", ["engine.md", "tutorial.md"])
def test_page(page, pytestconfig, capsys):
    examples = EXAMPLE.findall((pytestconfig.rootpath / "docs" / page).read_text(encoding="utf-8"))
    assert examples
    namespace = {"__name__": __name__}
    for code, output in examples:
        exec(compile(code, page, "exec"), namespace)
        assert capsys.readouterr().out == output, code
