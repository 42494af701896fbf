"""Clustering, as a task."""

from stagebook.clustering.settings import CLUSTERING_METHODS, Clustering
from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.language import N_
from stagebook.task import Task, Use

FINDINGS = {
    "no_clusters": Code(
        N_("No natural clusters found"),
        "warning",
        "No method and number of clusters is at once stable (0.7), parted by valleys (0.15), and clearly better "
        "separated than the same cut through rows simulated with no clusters.",
        "The segments can be mistaken for natural kinds, although their borders could as well lie elsewhere.",
        N_("Use them as a convenient cut only, or keep just the columns that should define a group."),
        N_("more structure than one cloud would show"),
        on_model=True,
    ),
    "forced_clusters": Code(
        N_("Not the natural clusters"),
        "warning",
        "The clusters that the parameters or the notebook set are not natural, but others are.",
        "Some clusters are pieces of a larger group, or mix several.",
        N_("Remove clustering.clusters, or use the clusters as a convenient cut only."),
        N_("no better number of clusters"),
        on_model=True,
    ),
    "wild_rows": Code(
        N_("Wild rows"),
        "note",
        "A few rows have a value beyond a gap that is wider than all the column's other values, and form no group.",
        "They would hide the clusters, so those are found without them. The cluster that such a row gets means little.",
        N_(
            "Check those values at their source. If they are errors, set the column's min or max under "
            "cleaning.columns."
        ),
        N_("no wild row"),
    ),
    "clusters_fade": Code(
        N_("The clusters fade on new rows"),
        "warning",
        "The clusters were natural on the training rows. On the test rows they do not beat one cloud, or both the "
        "silhouette and the valley depth are clearly lower and the valley depth is under 0.15.",
        "New rows fall between the clusters, as when they come from a later season or another source.",
        N_("List the columns that drift under columns.ignore, or rerun on recent rows."),
        N_("clusters that hold on the test rows"),
        on_model=True,
    ),
    "clusters_moved": Code(
        N_("The clusters moved"),
        "warning",
        "The clusters fitted on all rows differ in number from those on the training rows, or agree with them at "
        "an adjusted Rand index under 0.7.",
        "The tested clusters are delivered, but they are only one of several ways to group these rows.",
        N_("Set fewer clusters under clustering.clusters, or collect more rows."),
        N_("the same clusters with the test rows added"),
        on_model=True,
    ),
}
MEASURES = {
    "silhouette": Measure(
        N_("Silhouette"), True, "ratio", N_("How much nearer rows are to their own cluster than to the next")
    ),
    "valley": Measure(
        N_("Valley depth"), True, "ratio", N_("How rows thin out between clusters: 1 is empty, 0 is no dip")
    ),
    "stability": Measure(
        N_("Stability"), True, "ratio", N_("Agreement with clusters from other samples: 1 is the same")
    ),
    "adjusted_rand": Measure(
        N_("Adjusted Rand index"), True, "ratio", N_("Match with known labels: 0 is chance, 1 is exact")
    ),
}

CLUSTERING = Task(
    "clustering",
    use=Use(
        N_("To place new rows in the groups that the study found."),
        N_("The number of the row's cluster."),
        N_(
            "Every row is put in some cluster, even one that resembles none. The numbers change when the study "
            "is rerun."
        ),
    ),
    needs_target=False,
    looks_for=N_("groups of similar rows"),
    overlap_harm=N_("What they share counts more than once in the distances between rows, and so in the clusters."),
    settings=Clustering,
    methods={"Finding clusters (`clustering.method`)": CLUSTERING_METHODS},
    findings=FINDINGS,
    model_facts=("clusters",),
    saved={"Segmenter": "stagebook.clustering.predictor.Segmenter"},
    measures=MEASURES,
)
