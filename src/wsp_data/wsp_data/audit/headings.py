"""What the headings of a table's columns and rows mean, as people word them."""

import re
from functools import lru_cache

_MS_PER = {
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1.0),
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1e3),
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "microseconds"), 1e-3),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-6),
}
# For each column, the units that it may be in, and what to multiply such a number by.
UNITS = {"delay_ms": _MS_PER, "tracking": {"%": 0.01}}

_IDS = ("episode", "episode_id", "take_id")
_PERCENT = re.compile(r"%|(?<![a-z0-9])(percent(age)?|pct|0\W+(to )?100)(?![a-z0-9])")
_DELAY = re.compile(rf"(?:delay|latency)(?:_in)?_({'|'.join(_MS_PER)})")
_TRACKING = re.compile("tracking(_confidence)?(_in|_0(_to)?_1|_fraction)?")
_DROPPED = re.compile("(dropped(_frames)?|frames_dropped)(_in|_count|_n)?")

_SUMS = "average|avg|mean|median|totals?|subtotal"
_STATISTIC = (
    rf"{_SUMS}|averages|sum|summary|overall|count|min|minimum|max|maximum|sd|std|stdev|stddev"
    r"|(std|st|standard) (dev|deviation)|variance|p(50|9[059])|\d\d(th)? (%|percentile)"
    "|mittelwert|durchschnitt|summe|gesamt|moyenne|somme|promedio|平均值?|合[计計]|总计"
)
# A spreadsheet names the sum of a group after it, as in `vr Average` and `Grand Total`.
_SUMMARY = re.compile(rf"({_STATISTIC})( ({_STATISTIC}))?|.+ ({_SUMS})|({_SUMS}) (of|for|all)\b.*")


@lru_cache(maxsize=1024)
def column_of(heading: str) -> tuple[str, str]:
    """wsp's name for a column, and the heading's unit if that is not the one wsp uses."""
    plain, percents = _PERCENT.subn(" ", heading.lower())
    key = _key(plain)
    if delay := _DELAY.fullmatch(key):
        return "delay_ms", "" if _MS_PER[delay[1]] == 1 else delay[1]
    for name, pattern in (("tracking", _TRACKING), ("dropped_frames", _DROPPED)):
        if pattern.fullmatch(key):
            return name, "%" if percents else ""
    return "id" if key in _IDS else _key(heading.lower()), ""


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading).strip("_")


def is_summary(name: str) -> bool:
    """Whether a row of this name, such as `Average` or `Total (n=12)`, sums up other rows."""
    words = re.findall(r"[\w-]+|%", name[:100].partition("(")[0].lower())
    return bool(_SUMMARY.fullmatch(" ".join(words)))
