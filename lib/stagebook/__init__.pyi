from .clean import (
    Imputer as Imputer,
    Mender as Mender,
    Outliers as Outliers,
    blank_sentinels as blank_sentinels,
    choose_columns as choose_columns,
    ledger as ledger,
    select_rows as select_rows,
    select_test_rows as select_test_rows,
)
from .clean.edits import check_values_untouched as check_values_untouched
from .compute.fitting import fit as fit, seeded as seeded
from .compute.parallel import meanwhile as meanwhile
from .deploy.cases import worked_cases as worked_cases
from .deploy.model import Model as Model, load_model as load_model
from .display.blocks import Note as Note
from .errors import InputError as InputError
from .estimators.conformal import fit_conformal_interval as fit_conformal_interval
from .estimators.early_stopping import EarlyStopping as EarlyStopping
from .estimators.kernel import KernelFeatures as KernelFeatures
from .estimators.nesting import innermost as innermost, takes_columns as takes_columns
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
    relate_pairs as relate_pairs,
    relate_to_target as relate_to_target,
)
from .params.modeling import EFFORTS as EFFORTS
from .scoring.outcome import Outcome as Outcome, predict_outcome as predict_outcome
from .splitting.copies import find_copies as find_copies
from .splitting.folds import make_folds as make_folds
from .splitting.holdout import split_rows as split_rows, unlabelled_rows as unlabelled_rows
from .splitting.metadata import row_metadata as row_metadata, to_X_y as to_X_y
from .splitting.splitters import make_splitter as make_splitter
from .study.study import open_study as open_study
from .supervised.evaluation.assessment import Assessment as Assessment
from .supervised.evaluation.decision import choose_threshold as choose_threshold
from .supervised.evaluation.dependence import partial_dependence as partial_dependence
from .supervised.evaluation.errors import study_errors as study_errors, worst_first as worst_first
from .supervised.evaluation.importance import permutation_importance as permutation_importance
from .supervised.evaluation.incumbent import against_incumbent as against_incumbent
from .supervised.evaluation.inference import infer_effects as infer_effects
from .supervised.evaluation.segments import scores_by as scores_by, weakest_segments as weakest_segments
from .supervised.evaluation.usefulness import (
    Costing as Costing,
    Coverage as Coverage,
    Probabilities as Probabilities,
    measure_speed as measure_speed,
)
from .supervised.predictor import make_predictor as make_predictor
from .supervised.selection.blending import add_blend as add_blend
from .supervised.selection.candidates import baseline_for as baseline_for, prepare_candidates as prepare_candidates
from .supervised.selection.catalogue import (
    CandidateList as CandidateList,
    boosting_limits as boosting_limits,
    default_candidates as default_candidates,
    further_candidates as further_candidates,
    has_long_tail as has_long_tail,
    make_model as make_model,
    named_candidates as named_candidates,
    tree_sizes as tree_sizes,
)
from .supervised.selection.criterion import find_criterion as find_criterion
from .supervised.selection.cross_validation import cross_validate as cross_validate, make_recipe as make_recipe
from .supervised.selection.curves import study_fit as study_fit
from .supervised.selection.halving import affordable_folds as affordable_folds, successive_halving as successive_halving
from .supervised.selection.leaderboard import rank_candidates as rank_candidates
from .supervised.selection.leaks import (
    blanked as blanked,
    check_structure as check_structure,
    leak_effect as leak_effect,
)
from .supervised.selection.self_training import (
    apart_from as apart_from,
    fit_self_trained as fit_self_trained,
    try_self_training as try_self_training,
)
from .supervised.selection.sweeps import study_sweeps as study_sweeps
from .table import Reading as Reading, kinds_of as kinds_of, read_table as read_table
from .table.goal import find_goal as find_goal
from .table.names import find_column as find_column
from .table.roles import assign_roles as assign_roles
from .trees import describe_tree as describe_tree
