"""What is wrong with a dataset's episodes, with those that share a fault in one sentence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

_MOST_NAMED = 10
_MOST_SENTENCES = 100


class Faults:
    """Gathers them as they are found."""

    def __init__(self) -> None:
        self._episodes: dict[str, dict[int, None]] = defaultdict(dict)

    def add(self, episode: int, fault: str) -> None:
        """The episodes go where `fault` has `{episodes}`, and otherwise before it."""
        self._episodes[fault][episode] = None

    def sentences(self) -> Iterator[str]:
        """One for each fault, up to a hundred."""
        for fault, episodes in list(self._episodes.items())[:_MOST_SENTENCES]:
            named = some(sorted(episodes))
            if "{episodes}" in fault:
                yield fault.replace("{episodes}", f"episodes {named}")
            else:
                yield f"episode{'s' * (len(episodes) > 1)} {named}: {fault}"
        if (more := len(self._episodes) - _MOST_SENTENCES) > 0:
            yield f"and {more} more problems"


def some(numbers: Sequence[int]) -> str:
    """The first ten of them, and how many follow."""
    more = f" and {len(numbers) - _MOST_NAMED} more" if numbers[_MOST_NAMED:] else ""
    return ", ".join(map(str, numbers[:_MOST_NAMED])) + more
