"""The tables that `correlate` prints."""

from collections.abc import Callable

from warpglass.calibration.accuracy import Accuracy, accuracy_of
from warpglass.calibration.pairing import Pair, Pairing, grouped
from warpglass.tables import aligned

_WORST_CASES = 10
_COLUMNS = ["launches", "mean error", "bias", "worst", "Pearson"]


def describe(pairing: Pairing, accuracies: list[Accuracy], chosen: Accuracy) -> str:
    """Sums up every metric, and breaks the chosen one down."""
    metrics = [[each.metric, *_summary(each), str(each.too_small or "")] for each in accuracies]
    worst = [
        [f"{x.pair.measured.label} {x.pair.kernel}", f"{x.measured:,.0f}", f"{x.simulated:,.0f}", f"{x.error:+.1%}"]
        for x in chosen.worst_first[:_WORST_CASES]
    ]
    sections = [
        aligned([["metric", *_COLUMNS, "too small"], *metrics]),
        _breakdown(chosen, "workload", lambda pair: pair.workload),
        _breakdown(chosen, "kernel", lambda pair: pair.kernel),
        aligned([[f"worst in {chosen.metric}", "measured", "simulated", "error"], *worst]),
    ]
    if pairing.unpaired:
        sections.append("\n  ".join(["Not paired, and in no figure above:", *pairing.unpaired]))
    return "\n\n".join(sections)


def _summary(accuracy: Accuracy) -> list[str]:
    return [
        str(len(accuracy.points)),
        f"{accuracy.mean_error:.1%}",
        f"{accuracy.bias:+.1%}",
        f"{accuracy.worst_first[0].error:+.1%}",
        "-" if accuracy.correlation is None else f"{accuracy.correlation:.4f}",
    ]


def _breakdown(whole: Accuracy, title: str, key: Callable[[Pair], str]) -> str:
    groups = grouped((point.pair for point in whole.points), key)
    parts = {name: accuracy_of(whole.metric, pairs) for name, pairs in groups.items()}
    rows = [[name, *_summary(part)] for name, part in sorted(parts.items(), key=lambda item: -item[1].mean_error)]
    return aligned([[f"{whole.metric} by {title}", *_COLUMNS], *rows])
