"""Say in words what the fitted steps do."""

from collections.abc import Sequence

from refsvm.records.arrays import Integers
from refsvm.records.steps import Encoding, Imputation, Projection, Scaling, Step
from refsvm.records.table import list_briefly


def describe_steps(steps: Sequence[Step]) -> list[str]:
    """One line for each choice that was made."""
    lines = []
    for step in steps:
        if isinstance(step, Encoding):
            lines += describe_encoding(step)
        elif isinstance(step, Imputation):
            lines.append(f"missing numbers: the column's {step.method}")
        elif isinstance(step, Scaling):
            lines.append(f"scaling: {step.choice}")
        elif isinstance(step, Projection):
            count = step.coeff.shape[1]
            lines.append(
                f"PCA: {count} component{'s' * (count != 1)}, {step.share:.1%} of the variance"
            )
    return lines


def describe_encoding(step: Encoding) -> list[str]:
    lines = []
    for rule in step.rules:
        if rule.kind == "ignored":
            lines.append(f"{rule.title}: ignored" + ", as it holds ids" * (not rule.is_given))
        elif rule.kind != "number":
            listed = list_briefly(rule.categories, " < " if rule.kind == "ordinal" else ", ")
            fill = "" if rule.fill is None else f"; if missing, {rule.categories[rule.fill]}"
            lines.append(f"{rule.title}: {rule.kind}, {listed}{fill}")
    return lines


def feature_titles(first: Step, columns: Integers) -> list[str]:
    """What the user calls these columns of the first step's output."""
    if isinstance(first, Encoding):
        titles = [rule.title for rule in first.rules for _ in range(rule.width)]
        return [titles[column] for column in columns]
    base = getattr(first, "first_index", None)
    return [f"column {column + (1 if base is None else base)}" for column in columns.tolist()]
