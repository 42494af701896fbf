"""What a study of a policy keeps, so that another can be set against it."""

import numpy as np

from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.pairing import TESTED, tested_advice
from stagebook.policy.predictor import Advisor
from stagebook.policy.values import Decide
from stagebook.stages.delivery import save_tested_model
from stagebook.study.study import Study


def keep_tested(study: Study, advisor: Advisor, crossed: CrossFit, sealed: np.ndarray, decide: Decide) -> None:
    """`advisor` is as the training rows gave it, `decide` gives its actions, and `sealed` holds positions."""
    X = crossed.log.X
    study.write(TESTED, tested_advice(crossed, sealed, decide(X.iloc[sealed])))
    save_tested_model(study, advisor, list(X))
