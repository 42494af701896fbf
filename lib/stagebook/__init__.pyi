from .clean import Imputer as Imputer, Mender as Mender, Outliers as Outliers, ledger as ledger
from .compute.parallel import meanwhile as meanwhile
from .deploy.cases import worked_cases as worked_cases
from .deploy.model import Model as Model, load_model as load_model
from .display.blocks import Note as Note
from .errors import InputError as InputError
from .estimators.clusterers.density import DensitySplits as DensitySplits
from .estimators.clusterers.spectral import Spectral as Spectral
from .estimators.detectors.methods import (
    LargestValue as LargestValue,
    NeighbourDistance as NeighbourDistance,
    Reconstruction as Reconstruction,
    RobustCovariance as RobustCovariance,
    WiderNeighbourhood as WiderNeighbourhood,
)
from .estimators.early_stopping import EarlyStopping as EarlyStopping
from .estimators.kernel import KernelFeatures as KernelFeatures
from .estimators.kernel_ridge import (
    KernelRidgeClassifier as KernelRidgeClassifier,
    KernelRidgeRegressor as KernelRidgeRegressor,
)
from .estimators.network import NetworkClassifier as NetworkClassifier, NetworkRegressor as NetworkRegressor
from .estimators.regularisation import RegularisationPath as RegularisationPath
from .estimators.splines import KBestFeatures as KBestFeatures, Splines as Splines
from .estimators.symmetric import (
    SymmetricBoostingClassifier as SymmetricBoostingClassifier,
    SymmetricBoostingRegressor as SymmetricBoostingRegressor,
)
from .estimators.tree_features import AdditiveScore as AdditiveScore, PairwiseSums as PairwiseSums
from .estimators.tuning import Tuned as Tuned
from .estimators.wrappers import LogTarget as LogTarget, Sampled as Sampled
from .explore import (
    check_classes as check_classes,
    check_collinear as check_collinear,
    check_leaks as check_leaks,
    check_row_count as check_row_count,
    check_target_copies as check_target_copies,
    compare_rows as compare_rows,
    describe_target as describe_target,
    find_gaps as find_gaps,
    profile as profile,
    readable as readable,
    relate_pairs as relate_pairs,
    relate_to_target as relate_to_target,
)
from .features.categories import OneHot as OneHot
from .features.dates import CalendarParts as CalendarParts
from .features.numbers import Scaled as Scaled
from .features.target_encoding import GroupedTargetEncoder as GroupedTargetEncoder
from .features.text import TfidfEncoder as TfidfEncoder
from .findings import Check as Check, Finding as Finding
from .language import tr as tr
from .stages.anomaly import compare_detectors as compare_detectors, evaluate_anomalies as evaluate_anomalies
from .stages.cleaning import choose_columns as choose_columns, choose_rows as choose_rows
from .stages.clustering import (
    compare_clusterers as compare_clusterers,
    evaluate_clusters as evaluate_clusters,
    weigh_features as weigh_features,
)
from .stages.each.comparison import compare_each as compare_each
from .stages.evaluation import (
    check_test_rows as check_test_rows,
    choose_threshold as choose_threshold,
    evaluate as evaluate,
)
from .stages.exploration import find_question as find_question, seal_test_rows as seal_test_rows
from .stages.forecasting.evaluation import evaluate_forecast as evaluate_forecast
from .stages.forecasting.history import (
    clean_series as clean_series,
    derive_regressors as derive_regressors,
    find_periods as find_periods,
    seal_periods as seal_periods,
)
from .stages.forecasting.modeling import choose_origins as choose_origins, compare_forecasts as compare_forecasts
from .stages.forecasting.totals import reconcile_totals as reconcile_totals
from .stages.frames import report as report
from .stages.modeling import compare_models as compare_models, default_candidates as default_candidates
from .stages.monitoring import monitor_batch as monitor_batch
from .stages.overview import take_overview as take_overview
from .stages.policy.episodes import look_ahead as look_ahead
from .stages.policy.evaluation import evaluate_policy as evaluate_policy
from .stages.policy.exploration import find_actions as find_actions, seal_decisions as seal_decisions
from .stages.policy.log import read_log as read_log
from .stages.policy.modeling import find_policies as find_policies, learn_effects as learn_effects
from .stages.policy.nuisance import (
    choose_outcome_model as choose_outcome_model,
    choose_propensity_model as choose_propensity_model,
    cross_fit as cross_fit,
)
from .stages.preparation import (
    column_steps as column_steps,
    describe_features as describe_features,
    sort_columns as sort_columns,
)
from .stages.synthetic.assessment import assess_synthetic as assess_synthetic
from .stages.synthetic.real import real_rows as real_rows
from .study.opening import open_study as open_study
from .study.study import Study as Study
from .synthesis.synthesizer import Synthesizer as Synthesizer
from .trees import describe_tree as describe_tree
