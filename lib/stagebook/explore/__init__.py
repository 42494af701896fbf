"""Look at any DataFrame: its columns, how they relate, its missing values, and the faults that spoil a study."""

from stagebook.explore.censoring import check_censoring
from stagebook.explore.collinear import check_collinear
from stagebook.explore.copies import check_target_copies
from stagebook.explore.counts import check_classes, check_row_count
from stagebook.explore.leaks import check_leaks
from stagebook.explore.missing import MissingValues, find_gaps
from stagebook.explore.pairs import PairRelations, relate_pairs
from stagebook.explore.profiles import Profile, profile
from stagebook.explore.readable import readable
from stagebook.explore.relations import Relations, relate_to_target
from stagebook.explore.shift import RowComparison, compare_rows
from stagebook.explore.target import TargetSummary, describe_target

__all__ = [
    "MissingValues",
    "PairRelations",
    "Profile",
    "Relations",
    "RowComparison",
    "TargetSummary",
    "check_censoring",
    "check_classes",
    "check_collinear",
    "check_leaks",
    "check_row_count",
    "check_target_copies",
    "compare_rows",
    "describe_target",
    "find_gaps",
    "profile",
    "readable",
    "relate_pairs",
    "relate_to_target",
]
