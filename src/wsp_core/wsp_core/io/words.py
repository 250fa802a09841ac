"""Numbers and exceptions in sentences."""


def counted(count: int, noun: str) -> str:
    """Such as `1 take` or `2 takes`, for a noun whose plural adds an s."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def error_words(error: BaseException) -> str:
    """An exception of someone else's code, with its type, on one line."""
    return " ".join(f"{type(error).__name__}: {error}".split())
