"""Random damage to a sound input."""

import re

# Lengths and counts that a parser might trust, and numbers that are not finite.
_WORDS = [b"\xff" * 4, b"\xff" * 8, b"\xff\xff\xff\x7f", b"\0\0\0\x80", bytes(4), b"\0\0\xf0\x7f"]
_NUMBERS = [
    b"0",
    b"-1",
    b"1e308",
    b"-1e308",
    b"1e999",
    b"1e-320",
    b"nan",
    b"inf",
    b"null",
    b"9" * 9,
]
_NUMBERS += [b"9" * 30, b"9" * 5000, "²".encode(), "٣".encode()]
_MARKS = [bytes([mark]) for mark in b"{}[]:,\"'\\#*&!|>-\n\t\0 "]
_NUMBER = re.compile(rb"-?[0-9][0-9.]*")


def damaged(data, random, *, is_text):
    """With one to four faults."""
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        at = random.randrange(len(data) + 1)
        end = at + random.choice((1, 1, 4, 30, 1000))
        kind = random.randrange(8)
        if kind == 0:
            new, end = b"", random.choice((end, len(data)))
        elif kind == 1:
            new = data[at:end] * random.choice((2, 3, 200))
        elif kind == 2:
            new = random.randbytes(min(end - at, 8))
            end = at + len(new)
        elif not is_text:
            at -= at % random.choice((1, 4))
            new = random.choice([*_WORDS, random.randbytes(1)])
            end = at + len(new)
        elif kind < 6 and (number := _NUMBER.search(data, at)):
            new, (at, end) = random.choice(_NUMBERS), number.span()
        else:
            new, end = random.choice(_MARKS) * random.choice((1, 1, 1, 2000)), at
        data = data[:at] + new + data[end:]
    return data
