"""The shortcuts for strings, bytes and buffers. All stay Python's own objects, read in place."""
