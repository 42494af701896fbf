"""Findings about clusters and anomalies."""

from stagebook.findings.code import Code

CODES = {
    "no_clusters": Code(
        "One cloud",
        "warning",
        "No method and number of clusters is both stable (0.7) and clearly better separated than the same cut "
        "through rows simulated with no clusters.",
        "The segments can be mistaken for natural kinds, although their borders could as well lie elsewhere.",
        "Use them as a convenient cut only, or keep just the columns that should define a group.",
        "more structure than one cloud would show",
    ),
    "forced_clusters": Code(
        "Not the natural clusters",
        "warning",
        "The number of clusters that the parameters set does not beat one cloud, but another number does.",
        "Some clusters are pieces of a larger group, or mix several.",
        "Remove clustering.clusters, or use the clusters as a convenient cut only.",
        "no better number of clusters",
    ),
    "clusters_fade": Code(
        "The clusters fade on new rows",
        "warning",
        "The clusters were natural on the training rows, but on the test rows both the silhouette and the valley "
        "depth are clearly lower, and the valley depth is under 0.15.",
        "New rows fall between the clusters, as when they come from a later season or another source.",
        "List the columns that drift under columns.ignore, or rerun on recent rows.",
        "clusters that hold on the test rows",
    ),
    "clusters_moved": Code(
        "The clusters moved",
        "warning",
        "The clusters fitted on all rows differ in number from those on the training rows, or agree with them at "
        "an adjusted Rand index under 0.7.",
        "The tested clusters are delivered, but they are only one of several ways to group these rows.",
        "Set fewer clusters under clustering.clusters, or collect more rows.",
        "the same clusters with the test rows added",
    ),
    "labels_not_found": Code(
        "Known anomalies are not found",
        "warning",
        "The 95% interval of the test ROC AUC for the known anomalies reaches down to 0.5.",
        "The labelled rows may not be unusual in these columns, or are too few to tell.",
        "With enough labelled anomalies, task: classification learns what marks them.",
        "known anomalies ranked above other rows",
    ),
    "too_many_flags": Code(
        "More flags than planned",
        "warning",
        "The 95% interval of the share of test rows flagged lies above 1.5 times the stated rate.",
        "New rows differ from the known ones, so reviewing their flags will take longer than planned.",
        "Rerun on recent rows, or list the columns that drift under columns.ignore.",
        "no more flags than planned",
    ),
}
