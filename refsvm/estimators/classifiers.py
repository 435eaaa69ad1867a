"""SVC and NuSVC."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if

from refsvm.core.dataset import check_weights
from refsvm.core.model import Model
from refsvm.core.prediction import count_votes
from refsvm.estimators.base import Estimator, Untuned
from refsvm.records.arrays import Floats, Labels
from refsvm.records.checks import check_choice
from refsvm.records.errors import InputError
from refsvm.records.fitted import Sigmoids, class_pairs
from refsvm.records.parameters import ClassWeight


def _wants_probabilities(classifier: "Classifier") -> bool:
    # "deprecated" is scikit-learn's default, so it arrives with parameters copied from there.
    return bool(classifier.probability) and classifier.probability != "deprecated"


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    probability: bool | str = False
    class_weight: ClassWeight = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    def predict(self, X: Any) -> Labels:
        """The pairs vote; with `probability=True`, the most probable class wins."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and len(self.model_.classes) > 2 and self.model_.calibration is None:
            labels = self.model_.classes[self.decision_function(X).argmax(axis=1)]
        else:
            labels = self._evaluate(Model.predict, X)
        return np.asarray(labels, self.classes_.dtype)

    def decision_function(self, X: Any) -> Floats:
        """One value a row for two classes; else one for each class ("ovr") or pair ("ovo")."""
        decisions = self._evaluate(Model.decision_function, X)
        if decisions.ndim == 1:
            return decisions
        if self.decision_function_shape == "ovo":
            return -decisions
        return _one_against_rest(decisions, self.model_.classes)

    @available_if(_wants_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        if self.model_.calibration is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return self._evaluate(Model.predict_proba, X)

    @available_if(_wants_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        return np.log(self.predict_proba(X))  # type: ignore[no-any-return]

    @property
    def probA_(self) -> Floats:
        """With `probB_`: P(a pair's first class) = 1 / (1 + exp(A d + B)), where d > 0 means it."""
        sigmoids = self.model_.calibration
        return -sigmoids.slope if isinstance(sigmoids, Sigmoids) else np.empty(0)

    @property
    def probB_(self) -> Floats:
        sigmoids = self.model_.calibration
        return sigmoids.intercept.copy() if isinstance(sigmoids, Sigmoids) else np.empty(0)

    def _keywords(self, y: Any) -> dict[str, Any]:
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        keywords = super()._keywords(y)
        if self.probability == "deprecated":
            keywords["probability"] = False
        if isinstance(self.class_weight, Mapping):
            present = set(y.tolist())
            if present <= self.class_weight.keys():  # then a spare label is no typing slip
                keywords["class_weight"] = {label: self.class_weight[label] for label in present}
        return keywords

    def _describe_targets(self, y: Any, sample_weight: Any) -> None:
        self.classes_ = classes = self.model_.classes.astype(y.dtype)
        chosen = self.model_.parameters.class_weight
        if chosen == "balanced":
            weights = check_weights(sample_weight, len(y))
            self.class_weight_ = compute_class_weight(
                chosen, classes=classes, y=y[weights > 0], sample_weight=weights[weights > 0]
            )
        else:
            by_label = chosen if isinstance(chosen, Mapping) else {}
            self.class_weight_ = np.array([by_label.get(c, 1) for c in classes.tolist()], float)


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(Classifier, Untuned):
    """C-support vector classification, with the parameters of `sklearn.svm.SVC` and `n_jobs`."""

    _svm_type = "c_svc"

    C: float = 1.0


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(Classifier, Untuned):
    """nu-support vector classification, with the parameters of `sklearn.svm.NuSVC` and `n_jobs`."""

    _svm_type = "nu_svc"

    nu: float = 0.5


def _one_against_rest(decisions: Floats, classes: Labels) -> Floats:
    """Each class's votes, plus its summed margins squeezed into (-1/3, 1/3) to break ties."""
    first, second, _ = class_pairs(classes)
    margins = np.empty((len(decisions), len(classes)))
    for place in range(len(classes)):
        margins[:, place] = decisions[:, second == place].sum(axis=1)
        margins[:, place] -= decisions[:, first == place].sum(axis=1)
    scores: Floats = count_votes(decisions, classes) + margins / (3 * (np.abs(margins) + 1))
    return scores
