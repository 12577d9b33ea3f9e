"""For `finding.py`, in the peers' environment. Each prints the items' positions, in the order of its checks."""

import sys
import warnings

import numpy as np
import pandas as pd


def asreview(texts, labels, start):
    """Its default model, ten records at a time, from one included and one excluded paper."""
    from asreview import ActiveLearningCycle, Simulate
    from asreview.models.models import get_ai_config

    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    cycle.n_query = 10
    run = Simulate(pd.DataFrame({"title": "", "abstract": texts}), labels, cycle, print_progress=False)
    run.label(start.tolist())
    run.review()
    return run._results.record_id  # noqa: SLF001


def cleanlab(points, labels):
    """Its ranking, from out-of-sample probabilities. The logistic regression's penalty is the best of four."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import KFold, cross_val_predict

    labels, folds = np.unique(labels, return_inverse=True)[1], KFold(5, shuffle=True, random_state=0)
    learners = (LogisticRegression(C=c, max_iter=300) for c in (1, 4, 16, 64))
    rivals = (cross_val_predict(each, points, labels, cv=folds, method="predict_proba") for each in learners)
    chances = max(rivals, key=lambda p: np.log(p[np.arange(len(p)), labels] + 1e-6).sum())
    return np.argsort(get_label_quality_scores(labels, chances))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(*{"asreview": asreview, "cleanlab": cleanlab}[sys.argv[1]](**np.load(sys.argv[2])))
