"""Model selection: refsvm's searches against scikit-learn's, on the same folds and cells."""

from itertools import product

import numpy as np
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneOut,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import refsvm
from benchmarks.libraries import estimator
from benchmarks.workloads import TOL

WARM_UP_ROWS = 60


def measure_search(job, workload, split, recorder):
    search = _refsvm_search if job.library == "refsvm" else _peer_search
    small = split.sample(WARM_UP_ROWS, WARM_UP_ROWS)
    warm_up = "loo" if workload.search == "loo" else {"C": [1.0, 2.0]}
    search(job, workload, small, _folds(workload, small), warm_up)  # this starts the peer's workers
    folds = _folds(workload, split)
    facts = recorder.time("search", lambda: search(job, workload, split, folds, workload.search))
    recorder.note(**facts)


def _is_regression(workload):
    return workload.keywords.get("svm_type", "").endswith("svr")


def _folds(workload, split):
    splitter = KFold if _is_regression(workload) else StratifiedKFold
    return list(splitter(5, shuffle=True, random_state=0).split(split.X, split.y))


def _refsvm_search(job, workload, split, folds, search):
    """Like the peer's, it returns the best score, and "scores" in the order of the cells."""
    keywords = {**workload.keywords, "tol": TOL, "n_jobs": job.threads}
    if search == "loo":
        result = refsvm.cross_validate(split.X, split.y, cv="loo", **keywords)
        return {"score": result.score, "scores": [result.score], "converged": result.converged}
    if search == "tune":
        result = refsvm.tune(split.X, split.y, cv=folds, **keywords)
        grids = result.grids
    else:
        result = refsvm.grid_search(split.X, split.y, search, cv=folds, **keywords)
        grids = [result]
    scores = {  # a cell that two grids share is one cell for the peer
        tuple(cell.items()): score
        for grid in grids
        for cell, score in zip(_cells(grid.axes), grid.scores.ravel().tolist(), strict=True)
    }
    return {
        "score": float(result.best_score),
        "scores": list(scores.values()),
        "cells": [dict(cell) for cell in scores],
        "converged": all(bool(np.all(grid.converged)) for grid in grids),
    }


def _peer_search(job, workload, split, folds, search):
    model = estimator(job.library, workload.keywords)
    if search == "loo":
        score = cross_val_score(
            model, split.X, split.y, cv=LeaveOneOut(), n_jobs=job.threads
        ).mean()
        return {"score": float(score), "scores": [float(score)]}
    prefix = ""
    if workload.keywords.get("scale"):
        model, prefix = Pipeline([("scale", StandardScaler()), ("svm", model)]), "svm__"
    cells = job.cells if search == "tune" else _cells(search)
    result = GridSearchCV(
        model,
        [{prefix + key: [value] for key, value in cell.items()} for cell in cells],
        scoring="neg_mean_squared_error" if _is_regression(workload) else "accuracy",
        cv=folds,
        refit=search == "tune",
        n_jobs=job.threads,
        error_score="raise",
    ).fit(split.X, split.y)
    scores = np.abs(result.cv_results_["mean_test_score"])
    return {"score": abs(float(result.best_score_)), "scores": scores.tolist()}


def _cells(axes):
    return [dict(zip(axes, map(float, values), strict=True)) for values in product(*axes.values())]
