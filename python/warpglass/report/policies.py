"""The policies that a run chose, with their parameters and counters."""

from warpglass.markup import Html, note, panel, table
from warpglass.result_parts import Node
from warpglass.results import Run


def _counts(counted: Node | Run, run: Run) -> Html:
    rows = [[name, f"{counted.count(name):,.0f}", meaning] for name, meaning in run.policy_counters.items()]
    return table([], rows, "tnw") if rows else Html()


def run_policies(run: Run) -> Html:
    choices = []
    for key, policy in run.policies.items():
        prefix = run.policy_prefix(key)
        settings = "".join(f", {name}={value}" for name, value in run.parameters.items() if name.startswith(prefix))
        origin = f" from {policy['plugin']}" if policy["plugin"] else ""
        choices.append(note(f"{key}={policy['name']}{origin}{settings}"))
    return panel("Policies", *choices, _counts(run, run)) if choices else Html()


def launch_policies(kernel: Node, run: Run) -> Html:
    return panel("Counters of policies", _counts(kernel, run)) if run.policy_counters else Html()
