"""Workers' estimated accuracies against the share of their answers that were really right.

python benchmarks/workers.py FOLDER
"""

import sys
import warnings

import pandas as pd
import real_data

import asknext

FEWEST_ANSWERS = 20


def scores(folder):
    answers, truth, _ = real_data.with_truth("labels", folder)
    checked = answers[answers.item.isin(truth.index)]
    right = (checked.answer == truth[checked.item].to_numpy()).groupby(checked.worker)
    real, model = right.mean()[right.size() >= FEWEST_ANSWERS], asknext.Labels(answers)
    for count in 0, 40:
        known = truth.sample(min(count, len(truth) // 2), random_state=0)
        stats = model.condition(known).worker_stats().loc[real.index]
        yield {
            "labels": count,
            "miss": (stats.accuracy - real).abs().mean(),
            "coverage": real.between(stats.accuracy_low, stats.accuracy_high).mean(),
            "width": (stats.accuracy_high - stats.accuracy_low).mean(),
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", asknext.AsknextWarning)
    table = pd.DataFrame(row for folder in real_data.folders("labels", sys.argv[1]) for row in scores(folder))
    print(table.groupby("labels").agg(["mean", "min"]).round(3))
