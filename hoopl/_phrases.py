"""Phrases that reports and error messages share."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number with its noun, as in "1 rewrite" and "2 rewrites"."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def error_text(error: BaseException) -> str:
    """An exception's class and message, and then its notes."""
    return "\n".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())])
