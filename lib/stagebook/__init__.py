"""Stagebook: a table in; five notebooks, a report and a model out.

The names below load on first use, so that commands which need no pandas start at once.
"""

from stagebook.importing import on_first_use

_HOMES = {
    "clean": "Imputer Mender Outliers blank_sentinels choose_columns ledger select_rows select_test_rows",
    "clean.edits": "check_values_untouched",
    "deploy.cases": "worked_cases",
    "deploy.model": "Model load_model",
    "display.blocks": "Note",
    "errors": "InputError",
    "explore": "check_classes check_collinear check_leaks check_row_count check_target_copies compare_rows "
    "describe_target find_gaps profile relate_pairs relate_to_target",
    "parallel": "meanwhile",
    "params.modeling": "EFFORTS",
    "study.study": "open_study",
    "supervised.bands": "fit_band",
    "supervised.coverage": "Coverage",
    "supervised.bases": "KernelFeatures Screen Splines",
    "supervised.hints": "Guide Pairs",
    "supervised.symmetric": "SymmetricBoostingClassifier SymmetricBoostingRegressor",
    "supervised.sizing": "boosting_limits has_long_tail tree_sizes",
    "supervised.blend": "add_blend",
    "supervised.loosening": "EarlyStopped Penalised",
    "supervised.race": "affordable run_heat",
    "supervised.wrappers": "LogTarget Sampled",
    "supervised.candidates": "baseline_for line_up",
    "supervised.catalogue": "further_candidates named_candidates",
    "supervised.criterion": "find_criterion",
    "supervised.curves": "study_fit",
    "supervised.decision": "choose_threshold",
    "supervised.dependence": "partial_dependence",
    "supervised.errors": "study_errors worst_first",
    "supervised.importance": "permutation_importance",
    "supervised.incumbent": "against_incumbent",
    "supervised.inference": "infer_effects",
    "supervised.leaderboard": "rank_candidates",
    "supervised.leaks": "blanked leak_effect",
    "supervised.predictor": "Predictor",
    "supervised.scorecard": "Scorecard",
    "supervised.segments": "scores_by weakest_segments",
    "supervised.self_training": "apart_from fit_self_trained try_self_training",
    "supervised.speed": "measure_speed",
    "supervised.structure": "check_structure",
    "supervised.sweeps": "study_sweeps",
    "supervised.tuning": "Tuned",
    "supervised.usefulness": "Costing Probabilities",
    "table": "Reading kinds_of read_table",
    "table.copies": "find_copies",
    "table.folds": "make_folds",
    "table.goal": "find_goal",
    "table.places": "place_rows separate",
    "table.roles": "assign_roles",
    "table.split": "split_rows",
    "table.unlabelled": "unlabelled_rows",
    "table.names": "find_column",
    "trees": "describe_tree",
    "validation.nesting": "innermost takes_columns",
    "validation.fitting": "fit seeded",
    "validation.outcome": "Outcome predict_outcome",
    "validation.splitters": "make_splitter",
    "validation.trials": "cross_validate make_recipe",
}
__getattr__, __all__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
