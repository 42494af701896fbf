"""Clustering, as a task."""

from stagebook.clustering.settings import CLUSTERING_METHODS, Clustering
from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.task import Task, Use

FINDINGS = {
    "no_clusters": Code(
        "No natural clusters found",
        "warning",
        "No method and number of clusters is at once stable (0.7), parted by valleys (0.15), and clearly better "
        "separated than the same cut through rows simulated with no clusters.",
        "The segments can be mistaken for natural kinds, although their borders could as well lie elsewhere.",
        "Use them as a convenient cut only, or keep just the columns that should define a group.",
        "more structure than one cloud would show",
        on_model=True,
    ),
    "forced_clusters": Code(
        "Not the natural clusters",
        "warning",
        "The clusters that the parameters or the notebook set are not natural, but others are.",
        "Some clusters are pieces of a larger group, or mix several.",
        "Remove clustering.clusters, or use the clusters as a convenient cut only.",
        "no better number of clusters",
        on_model=True,
    ),
    "wild_rows": Code(
        "Wild rows",
        "note",
        "A few rows have a value beyond a gap that is wider than all the column's other values, and form no group.",
        "They would hide the clusters, so those are found without them. The cluster that such a row gets means little.",
        "Check those values at their source. If they are errors, set the column's min or max under cleaning.columns.",
        "no wild row",
    ),
    "clusters_fade": Code(
        "The clusters fade on new rows",
        "warning",
        "The clusters were natural on the training rows. On the test rows they do not beat one cloud, or both the "
        "silhouette and the valley depth are clearly lower and the valley depth is under 0.15.",
        "New rows fall between the clusters, as when they come from a later season or another source.",
        "List the columns that drift under columns.ignore, or rerun on recent rows.",
        "clusters that hold on the test rows",
        on_model=True,
    ),
    "clusters_moved": Code(
        "The clusters moved",
        "warning",
        "The clusters fitted on all rows differ in number from those on the training rows, or agree with them at "
        "an adjusted Rand index under 0.7.",
        "The tested clusters are delivered, but they are only one of several ways to group these rows.",
        "Set fewer clusters under clustering.clusters, or collect more rows.",
        "the same clusters with the test rows added",
        on_model=True,
    ),
}
MEASURES = {
    "silhouette": Measure(
        "Silhouette", True, "ratio", "How much nearer rows are to their own cluster than to the next"
    ),
    "valley": Measure("Valley depth", True, "ratio", "How rows thin out between clusters: 1 is empty, 0 is no dip"),
    "stability": Measure("Stability", True, "ratio", "Agreement with clusters from other samples: 1 is the same"),
    "adjusted_rand": Measure("Adjusted Rand index", True, "ratio", "Match with known labels: 0 is chance, 1 is exact"),
}

CLUSTERING = Task(
    "clustering",
    use=Use(
        "To place new rows in the groups that the study found.",
        "The number of the row's cluster.",
        "Every row is put in some cluster, even one that resembles none. The numbers change when the study is rerun.",
    ),
    needs_target=False,
    looks_for="groups of similar rows",
    overlap_harm="What they share counts more than once in the distances between rows, and so in the clusters.",
    settings=Clustering,
    methods={"Finding clusters (`clustering.method`)": CLUSTERING_METHODS},
    findings=FINDINGS,
    model_facts=("clusters",),
    saved={"Segmenter": "stagebook.clustering.predictor.Segmenter"},
    measures=MEASURES,
)
