import pytest

SCRIPT = """
    import hooplc
    print(hooplc.jit(lambda x: x + 1)(1))
"""


@pytest.mark.parametrize("name", ["cfg", "lower", "typeinfer"])
@pytest.mark.parametrize("is_imported", [False, True])
def test_a_users_file_that_hides_ours_is_named(folder, name, is_imported):
    folder.write(f"{name}.py", "SETTING = 1")
    folder.write("script.py", f"\n    import {name}" * is_imported + SCRIPT)
    done = folder.python("script.py")
    assert done.returncode == 1
    assert f"{folder.path / name}.py hides hoopl's own package '{name}'" in done.stderr


def test_a_folder_of_settings_with_that_name_hides_nothing(folder):
    (folder.path / "cfg").mkdir()
    assert folder.output_of(SCRIPT) == "2"
