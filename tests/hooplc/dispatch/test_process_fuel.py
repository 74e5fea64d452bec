import pytest

import hooplc
from hooplc.dispatch import process_fuel


@pytest.fixture(autouse=True)
def new_supply():
    process_fuel._supply.cache_clear()


def polynomial(x):
    return (x * x + x) * x


def spent(**options):
    jitted = hooplc.jit(polynomial, **options)
    assert jitted(3) == 36
    compilation = jitted.compile_for(3)
    return len(compilation.rewrites), compilation.is_native


def test_compilations_share_the_fuel_in_the_order_that_they_run(monkeypatch):
    assert spent() == (3, True)
    monkeypatch.setenv("HOOPLC_FUEL", "7")
    assert [spent(), spent(fuel=2), spent(), spent()] == [
        (3, True),
        (2, False),
        (2, False),
        (0, False),
    ]


def test_the_cache_does_not_hide_the_limit(monkeypatch):
    assert spent(cache=True) == (3, True)
    monkeypatch.setenv("HOOPLC_FUEL", "1")
    assert spent(cache=True) == (1, False)


def test_interpreting_everything(monkeypatch):
    monkeypatch.setenv("HOOPLC_FUEL", "")
    monkeypatch.setenv("HOOPLC_FUEL_INTERPRET", "1")
    assert spent() == (3, False)


@pytest.mark.parametrize("amount", ["-1", "many", "1.5"])
def test_a_bad_amount(monkeypatch, amount):
    monkeypatch.setenv("HOOPLC_FUEL", amount)
    with pytest.raises(ValueError, match="HOOPLC_FUEL must be a whole number"):
        spent()
