"""A new project's READMEs and its first parameter file, in the language that is spoken."""

from stagebook.language import language, tr


def readmes() -> dict[str, str]:
    commands = {
        "report": tr(
            "runs the study given with `--params FILE`, or else `params/default.yaml` or the only one, and publishes "
            "`reports/index.html`"
        ),
        "lab": tr("opens the notebooks, to read, run and edit"),
        "test": tr("checks that the notebooks still give the outputs stored in them"),
        "refresh": tr("stores fresh outputs, after a change that you meant"),
        "upgrade": tr("brings the notebooks up to the installed Stagebook, keeping your cells"),
    }
    lines = [f"| `invoke {name}` | {does} |" for name, does in commands.items()]
    paragraphs = {
        "README.md": [
            tr("# An analysis made with Stagebook"),
            "\n".join([tr("| command | does |"), "| --- | --- |", *lines]),
            tr(
                "Each file in `params/` is a study. Its `data` and `target` say what is analysed. After adding a study "
                "of another task,\n`stagebook new --dir .` copies its notebooks."
            ),
            tr("Git keeps the tables in `data/`. If yours are private, take the # off that line in `.gitignore`."),
        ],
        "lib/README.md": [
            tr("# Your own code"),
            tr("Modules in this folder can be imported in every stage, in the tests, and by `predict`."),
        ],
        "reports/README.md": [
            tr("# Reports"),
            tr(
                "`invoke report` builds a static site in this folder: open `index.html`. It works offline and can be "
                "moved or sent.\nGit ignores everything here but this file."
            ),
        ],
        "tests/README.md": [
            tr("# Your own tests"),
            tr(
                "`invoke test` runs the files named `test_*.py` in this folder with pytest, after it has checked the "
                "notebooks."
            ),
        ],
    }
    return {name: "\n\n".join(parts) + "\n" for name, parts in paragraphs.items()}


def first_study() -> str:
    """The package's default one. Each key is explained, since the parameter reference is in English."""
    objective = tr("Can a penguin's sex be told from its measurements?")
    lines = {
        f"objective: {objective}": tr("the question, in your own words: it heads the report"),
        "data: {example: penguins}": tr("or your own file, such as data/sales.csv"),
        "target: sex": tr("the column to predict: with none, the table is only explored"),
        f"report: {{language: {language()}}}": tr("of the report and the messages"),
        "# columns: {ignore: [island]}": tr("columns to leave out of the study"),
        "# modeling: {effort: quick}": tr("how many fits are spent: quick, standard or thorough"),
    }
    return "# yaml-language-server: $schema=schema.json\n" + "".join(f"{one}  # {why}\n" for one, why in lines.items())
