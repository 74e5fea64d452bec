"""The LLVM back end: SSA to LLVM IR, and that to an object file."""
