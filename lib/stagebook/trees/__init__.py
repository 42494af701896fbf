"""Single decision trees that read columns in their original units, and their rules."""

from stagebook.trees.multiway import MultiwayTree
from stagebook.trees.pruned import PrunedTreeClassifier, PrunedTreeRegressor
from stagebook.trees.rules import TreeRules, describe_tree

__all__ = ["MultiwayTree", "PrunedTreeClassifier", "PrunedTreeRegressor", "TreeRules", "describe_tree"]
