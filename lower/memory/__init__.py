"""The lifetime of arrays and objects in native code."""
