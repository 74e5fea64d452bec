"""The MLIR back end: SSA to MLIR, which MLIR's own tools turn into LLVM IR."""
