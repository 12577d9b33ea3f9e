"""The public interface."""

import inspect
from pathlib import Path

import asknext
from asknext import mixtures


def test_the_public_surface_is_the_documented_one():
    """Each line of the reference's block of signatures is a promise."""
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    assert page.split("```text\n")[1].split("```")[0].splitlines() == public_surface()


def public_surface():
    def signature(function):
        parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
        return str(inspect.Signature([each for each in parameters if each.name != "self"]))

    results, lines = {"Backtest", "Plan", "RowSelection", "GaussianField"}, []
    for prefix, module in ("", asknext), ("mixtures.", mixtures):
        for name in module.__all__:
            found = getattr(module, name)
            bare = name in results or (inspect.isclass(found) and issubclass(found, Exception))
            lines.append(prefix + name + ("" if bare else signature(found)))
            if inspect.isclass(found) and not issubclass(found, Exception):
                for member in sorted(
                    {*dir(found), *getattr(found, "__dataclass_fields__", ())}
                    - (INTERNAL if hasattr(found, "condition") else FITTING)
                ):
                    if not member.startswith("_"):
                        method = getattr(found, member, None)
                        lines.append(f"    .{member}{signature(method) if callable(method) else ''}")
    return lines


# How the layers talk to a model, which is not for users.
INTERNAL = {
    *(
        "adjusted",
        "covariance",
        "default_exchange",
        "default_audit",
        "expected_information",
        "factor_graph",
        "forecast",
        "gaussian",
    ),
    *("gaussian_relaxation", "information_at_mode", "known", "laplacian_field", "nested_risk"),
    *(
        "outcome",
        "territories",
        "catalogue",
        "with_mean",
        "with_open_classes",
        "predicts_unaided",
        "residual_information",
        "sample",
        "map",
        "count",
        "study",
        "curved",
        "places",
        "later_readings",
        "scene",
        "score_information",
    ),
    *("allocation", "among", "contest", "outlook"),
    *("condition", "predict", "estimate", "words", "items", "default_criterion"),
}
# The same for a mixture.
FITTING = {"in_units", "log_joint", "matrices", "maximise", "model_length", "prepare", "scores", "statistics"}
