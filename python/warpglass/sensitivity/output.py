"""A ranking of parameters as text, JSON and a page."""

import json

from warpglass.compare.table import Table
from warpglass.markup import Html, bar, key, note, page, panel, table_of_used_columns, tag
from warpglass.report.wording import BLUE, ORANGE, duration
from warpglass.result_parts import Document, ratio
from warpglass.sensitivity.ranking import Effect, Entry, Ranking
from warpglass.tables import printable

FORMAT = 1
_DEPENDENCE = "A dependence of 1 means that time follows the parameter in full, and 0 not at all."
_ONE_AT_A_TIME = "Parameters change one at a time, and the kernels stay as they were compiled and launched."


def _headline(ranking: Ranking, name: str) -> str:
    run = ranking.baseline
    return (
        f"{name} takes {duration(run.total.time_ns)} on {run.document['gpu']}. "
        f"Each parameter was divided and multiplied by {ranking.factor:g}."
    )


def _remarks(ranking: Ranking) -> list[str]:
    noise = "The noise is unknown, since every run that measures it failed."
    if ranking.nudge_noise is not None:
        noise = f"Adding one cycle or nanosecond to a latency moves the time by up to {ranking.nudge_noise:.2%}."
    if ranking.sampling_noise:
        noise += f" Sampling leaves it uncertain by {ranking.sampling_noise:.2%}."
    noise += f" A change within {ranking.noise:.2%} is in brackets, and counts as none."
    lacks = "; ".join(f"{count:,} {what}" for what, count in ranking.baseline.left_out.items())
    return [_DEPENDENCE, noise, _ONE_AT_A_TIME, *([f"Left out of the time: {lacks}."] if lacks else [])]


def _change(effect: Effect) -> str:
    if effect.change is None:
        return "failed" if effect.has_failed else "not tried"
    return f"({effect.change:+.1%})" if effect.is_noise else f"{effect.change:+.1%}"


def _cells(entry: Entry) -> list[str]:
    value = f"{entry.value:,.6g} {entry.parameter.unit}".strip()
    return [value, _change(entry.lower), _change(entry.higher), f"{entry.dependence:.2f}"]


def _header(ranking: Ranking) -> list[str]:
    return ["value", f"time at /{ranking.factor:g}", f"time at x{ranking.factor:g}", "dependence"]


def _caveats(ranking: Ranking) -> Table:
    rows = []
    for entry in ranking.entries:
        name = entry.parameter.key
        for effect in (entry.lower, entry.higher):
            if effect.change is None:
                rows.append([name, f"{_change(effect)} at {effect.value:,.6g}: {effect.timing.error}"])
        if entry.is_backwards:
            rows.append(
                [name, "better hardware was slower, or worse was faster; look at the runs before relying on it"]
            )
    rows += [[name, f"not ranked: {reason}"] for name, reason in ranking.not_varied.items()]
    return Table("Not tried, failed or doubtful", ["parameter", "why"], rows, text_columns=2)


def as_text(ranking: Ranking, name: str) -> str:
    rows = [[entry.parameter.key, *_cells(entry)] for entry in ranking.entries]
    tables = (
        Table("Parameters, by how much the time depends on each", ["parameter", *_header(ranking)], rows),
        _caveats(ranking),
    )
    remarks = "\n".join(map(printable, _remarks(ranking)))
    return "\n\n".join([printable(_headline(ranking, name)), *(x.text() for x in tables if x.rows), remarks])


def _effect_json(effect: Effect) -> Document:
    if effect.change is None:
        return {"value": effect.value, "error": effect.timing.error, "failed": effect.has_failed}
    figures = {"time_ns": effect.timing.nanoseconds, "energy_j": effect.timing.joules, "change": effect.change}
    return {"value": effect.value, **figures, "within_noise": effect.is_noise}


def as_json(ranking: Ranking, name: str) -> str:
    run = ranking.baseline
    parameters = [
        {
            "parameter": entry.parameter.key,
            "value": entry.value,
            "unit": entry.parameter.unit,
            "dependence": entry.dependence,
            "lower": _effect_json(entry.lower),
            "higher": _effect_json(entry.higher),
            "backwards": entry.is_backwards,
            "kernel": entry.kernel or None,
        }
        for entry in ranking.entries
    ]
    document = {"sensitivity": FORMAT, "input": name, "gpu": run.document["gpu"], "factor": ranking.factor}
    document |= {"time_ns": run.total.time_ns, "energy_j": run.total.energy_j, "noise": ranking.noise}
    document |= {"parameters": parameters, "not_ranked": ranking.not_varied, "left_out": run.left_out}
    return json.dumps(document, indent=1) + "\n"


def _bars(entry: Entry, least: float, most: float) -> Html:
    """From the baseline's time: to the left if faster, and to the right if slower."""

    def one(effect: Effect, colour: str) -> Html:
        change = effect.change or 0
        return bar(
            (ratio(min(change, 0) - least, most - least), "transparent"), (ratio(abs(change), most - least), colour)
        )

    axis = f"--axis:{ratio(-least, most - least):.1%}"
    return tag("div", one(entry.lower, ORANGE), one(entry.higher, BLUE), class_="tornado", style=axis)


def as_page(ranking: Ranking, name: str) -> str:
    changes = [0, *(effect.change or 0 for entry in ranking.entries for effect in entry.effects)]
    rows = [
        [
            tag("span", entry.parameter.key, title=entry.parameter.meaning),
            *_cells(entry),
            _bars(entry, min(changes), max(changes)),
            tag("span", entry.kernel, title=entry.kernel) if entry.kernel else "",
        ]
        for entry in ranking.entries
    ]
    listed = table_of_used_columns(["parameter", *_header(ranking), "faster, slower", "moves most"], rows, "tnnnnte")
    keys = key(ORANGE, f"divided by {ranking.factor:g}"), key(BLUE, f"multiplied by {ranking.factor:g}")
    chart = panel(
        "Parameters, by how much the time depends on each", listed, *keys, *map(note, _remarks(ranking)), wide=True
    )
    caveats = _caveats(ranking)
    return page(
        f"What the time of {name} depends on",
        tag("p", _headline(ranking, name), class_="verdict"),
        tag("div", chart, caveats.html() if caveats.rows else "", class_="panels"),
    )
