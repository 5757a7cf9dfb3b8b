"""The tables that `correlate` prints."""

from collections.abc import Callable
from statistics import fmean

from warpglass.calibration.accuracy import Accuracy, accuracy_of, stall_distances
from warpglass.calibration.gpus import gpu_warning
from warpglass.calibration.pairing import Pair, Pairing, grouped
from warpglass.tables import aligned, printable

_WORST_CASES = 10
_MOST_NAMED = 5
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
    if distances := stall_distances(pairing.pairs):
        sections.append(f"Stall reasons: on average, {fmean(distances):.1%} of a launch's warp cycles differ.")
    if pairing.unpaired:
        sections.append("\n  ".join(["Not paired, and in no figure above:", *map(printable, pairing.unpaired)]))
    return "\n\n".join(sections)


def cautions(pairs: list[Pair], accuracies: list[Accuracy]) -> list[str]:
    """What a reader of the tables could not tell from them."""
    sentences = [gpu_warning(*gpus) for gpus in dict.fromkeys((x.measured.gpu, x.simulated.gpu) for x in pairs)]
    unlisted = {name for pair in pairs for name in pair.measured.metrics} - {each.metric for each in accuracies}
    small = {name for name in unlisted if any(pair.values(name) for pair in pairs)}
    for names, reason in ((small, "too small in every launch"), (unlisted - small, "not counted by the model")):
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        if names:
            sentences.append(f"left out as {reason}: {', '.join(sorted(names)[:_MOST_NAMED])}{more}")
    return list(filter(None, sentences))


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
