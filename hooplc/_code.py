"""Code objects: those within another, and those of source that is in no file."""

from types import CodeType


def code_within(code: CodeType) -> list[CodeType]:
    """The code and that of every scope in it, outer ones first."""
    found = [code]
    for outer in found:  # which grows
        found += (each for each in outer.co_consts if type(each) is CodeType)
    return found


def compile_with_source(text: str, origin: str, flags: int = 0) -> CodeType:
    """Compile a module under a name by which the front end will find its text."""
    import linecache  # late, since a hit in the cache loads this module
    from zlib import crc32

    filename = f"<{origin} {crc32(text.encode()):08x}>"
    linecache.cache[filename] = len(text), None, f"{text}\n".splitlines(keepends=True), filename
    code: CodeType = compile(text, filename, "exec", flags, dont_inherit=True)
    return code
