"""The mark for a test that runs MLIR's tools."""

import os

import pytest

from lower.mlir.tools import ToolError, find_tool


def _why_not():
    try:
        find_tool("mlir-opt")
        find_tool("mlir-translate")
    except ToolError as error:
        return error.message
    return ""


# CI sets the variable, so that a broken install fails there instead of skipping.
needs_mlir = pytest.mark.skipif(
    bool(_why_not()) and not os.environ.get("HOOPL_REQUIRE_MLIR"), reason=_why_not()
)
BACKENDS = ["interpreter", "llvm", pytest.param("mlir", marks=needs_mlir)]
