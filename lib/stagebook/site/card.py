"""The model card's content: what someone who is handed the model needs to know before using it."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from stagebook.display.blocks import Html
from stagebook.display.intervals import score_table, with_range
from stagebook.display.measures import measure
from stagebook.display.terms import kind_word
from stagebook.display.words import count, listing, model_name, names, quoted
from stagebook.language import N_, sentences, tr, trc
from stagebook.site.front import Front
from stagebook.task import Task, Use, task_named

MOST_SCORES = 11
MOST_INPUTS = 200
MOST_IN_EXAMPLE = 30
LEFT_OUT = ("error_rate", "f_beta", "brier", "mape")
ROWS = {"read": N_("{n:,} read"), "train": N_("{n:,} to choose the model"), "test": N_("{n:,} to test it")}
ALL_ROWS = N_("{read:,} read, {train:,} to choose the model and {test:,} to test it")
PERIODS = N_("{read:,} read, which gave {values} to choose the model and {test:,} to test it")
THRESHOLD = N_("A row is called {positive} from a probability of {threshold:.3g}.")
WEIGHTS = N_("Scores and rates weight each row by {column}. Counts of rows are not weighted.")
ROUTED = N_(
    "Each answer comes from the model of its {column}, or from the pooled one where that has none, "
    "and the column `answered_by` says which. Each model's own report gives its settings."
)


@dataclass(frozen=True)
class Card:
    """`about` is what the model file says of itself. Whatever the summary lacks is left out."""

    front: Front
    manifest: dict[str, Any]
    about: dict[str, Any]
    trust: Sequence[str] = ()
    """What the file holds that must be trusted by name."""
    routed: dict[str, Any] | None = None
    """On the card of one value of `each`: the `about` of the study's model, which is the one that commands call."""

    @property
    def run_name(self) -> str:
        """With its number, so that it still means this model after a rerun."""
        name, number = self.manifest["name"], self.manifest.get("number")
        return f"{name}@{number}" if number else name

    @property
    def _called(self) -> dict[str, Any]:
        return self.routed or self.about

    @property
    def summary(self) -> dict[str, Any]:
        return self.front.summary

    @property
    def task(self) -> Task:
        return task_named(self.about["task"])

    @property
    def use(self) -> Use:
        target = quoted(self.summary["target"]) if self.summary.get("target") else tr("the target")
        use = Use(*(tr(text, target=target) for text in self.task.use))
        if self.front.values:
            return use._replace(gives=sentences(use.gives, tr(ROUTED, column=quoted(self.front.values.column))))
        if self.summary.get("positive") is None or "threshold" not in self.summary:
            return use
        positive, threshold = quoted(self.summary["positive"]), self.summary["threshold"]
        return use._replace(gives=sentences(use.gives, tr(THRESHOLD, positive=positive, threshold=threshold)))

    @property
    def _weight(self) -> str | None:
        """The column of weights, as the table spells it."""
        typed = self.manifest.get("params", {}).get("columns", {}).get("weight")
        columns = self.summary.get("columns", {})
        if not typed or typed in columns:
            return typed
        return next((name for name in columns if name.casefold() == typed.casefold()), typed)

    @property
    def data(self) -> dict[str, str]:
        rows, training = self.summary.get("rows", {}), self.about["training"] or {}
        unused = [name for name, column in self.summary.get("columns", {}).items() if not column.get("used")]
        truth = training.get("truth") or {}
        spoken_for = [
            self.summary.get("target"),
            truth.get("probability"),
            self.about.get("answers_with"),
            self._weight,
        ]
        model = model_name(self.summary.get("model", {}).get("name", "")) or tr("The model")
        learned = count(training["rows"], "row") if training and self.task.by_row else tr("all the rows")
        counts = listing(tr(role, n=rows[part]) for part, role in ROWS.items() if rows.get(part))
        if self.task.by_row and all(map(rows.get, ROWS)):
            counts = tr(ALL_ROWS, **{part: rows[part] for part in ROWS})
        elif not self.task.by_row and ROWS.keys() <= rows.keys():
            counts = tr(PERIODS, read=rows["read"], values=count(rows["train"], "value"), test=rows["test"])
        facts = {
            trc("card", "Source"): self.manifest["data"]["source"],
            trc("card", "Rows"): counts,
            trc("card", "Weights"): tr(WEIGHTS, column=quoted(self._weight)) if self._weight else "",
            trc("card", "Delivered"): tr(self.task.delivered, model=model, rows=learned),
            trc("card", "Not used"): names((name for name in unused if name not in spoken_for), 12),
        }
        return {title: fact for title, fact in facts.items() if fact}

    @property
    def inputs(self) -> dict[str, str]:
        """The kind of each column that the model takes."""
        kinds = {column["name"]: column["kind"] for column in self.about["reading"]["columns"]}
        return {name: kind_word(kinds[name]) for name in self.about["features"][:MOST_INPUTS]}

    @property
    def scores(self) -> Html | None:
        test = self.summary.get("test", {})
        order = dict.fromkeys([*self.summary.get("headline", []), *(name for name in test if name not in LEFT_OUT)])
        shown = [name for name in order if test.get(name, {}).get("value") is not None][:MOST_SCORES]
        return score_table(self.front.sides, shown) if shown and not self.front.is_withheld else None

    @property
    def groups(self) -> list[dict[str, Any]]:
        """For each column of `evaluation.by`, how often its groups are flagged, in the shape of a front page's card."""
        return [] if self.front.is_withheld else self.summary.get("group_cards", [])

    @property
    def disparities(self) -> list[dict[str, Any]]:
        """They stand above the groups' rates, and so not among the other findings."""
        return [caution for caution in self.front.cautions if self.groups and caution.get("code") == "disparity"]

    @property
    def weak_summary(self) -> str:
        found = self.summary.get("weak_segments", {})
        return found.get("summary", tr("This study does not look for weak segments."))

    @property
    def weak_parts(self) -> list[dict[str, Any]]:
        """Each weak part, with its scores under their titles."""
        if self.front.is_withheld:
            return []
        return [
            part | {"scores": {measure(name).title: _cell(name, part) for name in part if isinstance(part[name], dict)}}
            for part in self.summary.get("weak_segments", {}).get("parts", [])
        ]

    @property
    def made_with(self) -> str:
        versions = [f"`{name} {number}`" for name, number in self.about["versions"].items()]
        software = listing(versions, len(versions))
        return tr("Model format {format}, made with {software}.", format=self.about["format"], software=software)

    @property
    def commands(self) -> str:
        study = f"--study {shlex.quote(self.run_name)}"
        predict = ["stagebook predict", study]
        if self._called["features"]:
            predict.append("--data new.csv")
        predict.append("--out predictions.csv")
        if self._called["training"] and self.task.by_row:
            predict.append("--reasons 3")
        lines = [" ".join(predict), f"stagebook serve {study}"]
        if self._called["training"]:
            lines.append(f"stagebook monitor {study} --data {'new.csv' if self.task.by_row else 'actuals.csv'}")
        return "\n".join(lines)

    @property
    def elsewhere(self) -> str:
        """What takes the place of `--study` away from the project."""
        return " ".join(["--model model.skops", *(f"--trust {shlex.quote(name)}" for name in self.trust)])

    @property
    def modules(self) -> str:
        """Those that the file needs beside Stagebook and its dependencies."""
        packages = {name.partition(".")[0] for name in self.trust if "." in name}
        return listing(sorted(packages - {"builtins", "numpy", "pandas", "scipy", "sklearn"}), 10)

    @property
    def request(self) -> str:
        """A call to the running service, with a made-up row if one is short enough to show. It has no private value."""
        features, made_up = self.about["features"], (self.about["training"] or {}).get("background")
        if not features:
            return "curl http://127.0.0.1:8000/forecast"
        body = "@rows.json"
        if made_up and len(features) <= MOST_IN_EXAMPLE:
            columns = self.summary.get("columns", {})
            row = {
                name: None if columns.get(name, {}).get("private") else made_up.get(name, [None])[0]
                for name in features
            }
            body = shlex.quote(json.dumps([row], ensure_ascii=False, indent=1))
        return f"curl http://127.0.0.1:8000/predict --json {body}"

    @property
    def python(self) -> str:
        """By the run's name, since a rerun moves its file."""
        name = json.dumps(self.run_name, ensure_ascii=False)
        call = "answer(rows)"
        if not self.task.by_row:
            call = "forecast(future)" if self._called["features"] else "forecast()"
        return f'import stagebook\n\nmodel = stagebook.open_study({name}).read("model")\nmodel.{call}'

    @property
    def python_elsewhere(self) -> str:
        trust = f", trust={json.dumps(list(self.trust), ensure_ascii=False)}" if self.trust else ""
        return f'stagebook.load_model("model.skops"{trust})'


def _cell(name: str, scores: dict[str, Any]) -> Html:
    return with_range(measure(name), scores[name]) if name in scores else Html("")
