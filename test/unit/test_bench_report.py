"""What `wsp bench` makes of its timings."""

from importlib.metadata import version

from support.commands import wsp
from wsp.bench import suite
from wsp.bench.timing import Comparison, of_medians, timed_command


def test_each_side_has_its_own_median():
    found = of_medians([(1, 8), (9, 4), (3, 2)], 1.0, {})
    assert (found.product_s, found.baseline_s, found.ratio) == (3, 4, 0.75)


def test_a_missed_limit_fails_a_full_run_but_not_a_quick_one(monkeypatch):
    results = [("a", Comparison(0.3, 0.2, 1.4, {"frames": 7})), ("b", Comparison(1, 2, 0.5, {}))]
    monkeypatch.setattr(suite, "run_benchmarks", lambda names, quick: results)
    done = wsp("bench")
    assert done.returncode == 1 and done.stdout.splitlines() == [
        "name                 product    baseline   ratio  at most",
        "a                   300.0 ms    200.0 ms    1.50     1.40  MISSED",
        "  frames: 7",
        "b                  1000.0 ms   2000.0 ms    0.50     0.50",
    ]
    done = wsp("bench", "--quick", "--json")
    figures = {"product": 1, "baseline": 2, "ratio": 0.5, "at_most": 0.5, "met": True}
    assert (done.returncode, done.json["results"][1]) == (
        0,
        {"name": "b", **figures, "details": {}},
    )


def test_a_commands_peak_memory_leaves_out_the_benchmarks_own():
    ballast = b"x" * (300 << 20)
    _, peak_mb, output = timed_command(["--version"], "it failed")
    assert 0 < peak_mb < len(ballast) >> 20
    assert output.split() == [b"wsp", version("wsp").encode()]
