"""NumPy's functions, written in the Python that compiles. A module loads when a call needs it."""

from importlib import import_module

from cfg.ir.intrinsics import Member
from typeinfer.ir.operation import Operation
from typeinfer.ir.table import Request, Table
from typeinfer.library.plain.declaring import is_numpys, library
from typeinfer.library.python.tuples import is_sequence

__all__ = ["table"]

CONTENTS = {
    "building": """arange diag eye fill_diagonal identity linspace tril tril_indices triu
        triu_indices""",
    "indexing": "copyto extract get_item .item set_item take .take take_along_axis",
    "joining": """append array asarray column_stack concatenate delete hstack insert kron repeat
        .repeat roll stack tile vstack""",
    "linear_systems": "cholesky det inv matrix_power solve",
    "locating": """argwhere bincount digitize flatnonzero histogram nonzero .nonzero unravel_index
        where""",
    "numerics": """allclose angle around array_equal average .conj .conjugate convolve corrcoef
        correlate cov diff ediff1d imag interp isclose isneginf isposinf nan_to_num polyval real
        round .round sinc trapezoid""",
    "ordering": "clip .clip median nanmedian searchsorted .searchsorted",
    "products": "cross dot .dot inner matmul norm outer trace .trace vdot",
    "reductions": """all .all amax amin any .any argmax .argmax argmin .argmin count_nonzero cumprod
        .cumprod cumsum .cumsum is_in is_not_in max .max mean .mean min .min nanargmax nanargmin
        nancumprod nancumsum nanmax nanmean nanmin nanprod nanstd nansum nanvar prod .prod ptp std
        .std sum .sum var .var""",
    "sorting": """argsort .argsort intersect1d isin nanpercentile nanquantile percentile quantile
        setdiff1d sort .sort union1d unique""",
}
"""For each module, the `__name__` of everything that it implements."""

table = Table()


@table.fallback
def resolve_in_library(request: Request) -> Operation | None:
    """A call that no hand-written expansion has taken."""
    name = request.name
    if type(request.function) is Member and not is_numpys(request.types[0]):
        return None  # a `float` has no method `round`
    for module, names in CONTENTS.items():
        if name in names and name in names.split():
            import_module(f"{__name__}.{module}")
    operation = library._find(request)
    if operation or not any(map(is_sequence, request.types)):
        return operation
    from typeinfer.library.plain.sequences import with_arrays

    return with_arrays(request)
