import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from scratch import COMMAND
from stagebook.errors import InputError, StageError
from stagebook.files import SCRATCH
from stagebook.runner import handover

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Faults are injected with fork and signals.")


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("import sys; sys.exit(0)", "the cell called sys.exit"),
        ("%matplotlb inline", "UsageError: Line magic function `%matplotlb` not found."),
        ("%%tmie\n1", "UsageError: Cell magic `%%tmie` not found."),
        ("import os; os._exit(0)", "its kernel died"),
    ],
)
def test_a_failed_stage_is_named_and_the_next_run_goes_on_from_it(tiny, cell, cause):
    tiny.report()
    good = tiny.contents("runs/s", "reports")
    tiny.write("table.csv", "x,y\n4,1\n4,2\n")
    tiny.stage("02_show", cell, "print('never reached')")
    with pytest.raises(StageError) as caught:
        tiny.report()
    assert str(caught.value).startswith(f"02_show failed in code cell 3: {cause}")
    assert str(caught.value).endswith("runs/s.next/02_show.ipynb")
    assert (tiny.root / "runs/s.next/02_show.ipynb").exists()
    assert tiny.contents("runs/s", "reports") == good

    tiny.stage("02_show", "study.record(total=study.read('total'))")
    assert list(tiny.report()) == ["02_show"]
    assert tiny.json("reports/s/summary.json")["total"] == 8


def test_bad_input_inside_a_kernel_is_one_message(tiny):
    tiny.stage("01_read", "study.read_table().column('yy', 'target')")
    with pytest.raises(InputError, match=r'params/s\.yaml:\ntarget names "yy".*Did you mean "y"\?'):
        tiny.report()


def test_a_refused_edit_names_its_cell_and_keeps_the_lines_to_paste(tiny):
    advice = "Write this instead:\n\n    def clean(rows):\n        rows['a'] = rows[['b']] / 2  # " + "long " * 30 + "."
    tiny.stage("02_show", "from stagebook.errors import InputError", f"# mine\nraise InputError({advice!r})", "1")
    said = tiny.command("report", "--params", "s", expect=2)
    assert f"02_show.ipynb stopped in code cell 4 (`# mine`), running params/s.yaml:\n{advice}\n" in said


def test_what_the_next_kernel_could_not_load_is_refused(tiny):
    tiny.stage("01_read", "study.write('f', [lambda: 1])")
    with pytest.raises(InputError, match=r"A lambda.*Write it with def"):
        tiny.report()


def hand_over_until(folders, step, fault):
    """In a child process, with the fault at the `step`th change to the file system. True if it got through."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def inject(event, arguments):
            changing = event in ("os.rename", "os.remove", "os.rmdir", "os.link", "ctypes.dlsym")
            changing = changing or (event == "open" and arguments[2] & os.O_CREAT)
            is_scratch = changing and event != "os.rename" and SCRATCH.search(str(arguments[0]))  # no reader sees it
            if changing and not is_scratch and next(steps) == step:
                if fault == "kill":
                    os._exit(1)
                raise OSError(errno.ENOSPC, "No space left on device")

        try:
            sys.addaudithook(inject)
            handover.hand_over(folders)
            os._exit(0 if next(steps) <= step else 1)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("fault", "can_exchange"), [("kill", True), ("full disk", True), ("kill", False)])
def test_a_fault_at_any_step_of_the_hand_over_leaves_one_whole_run(scratch, monkeypatch, fault, can_exchange):
    scratch.describe()
    folders = scratch.job().folders
    if not can_exchange:
        monkeypatch.setattr(handover, "_exchange", lambda *_: False)

    def build(version):
        for folder in ("runs/s.next", "reports/.s.next"):
            for name in ("a", "b/c", f"only-{version}"):
                scratch.write(f"{folder}/{name}", str(version))
        scratch.write("runs/s.next/manifest.json", json.dumps({"number": version, "keep": 1}))

    def version_in(folder):
        texts = [file.read_text() for pattern in ("a", "b/c", "only-*") for file in folder.glob(pattern)]
        assert len(texts) == 3 and len(set(texts)) == 1, texts
        return int(texts[0])

    for version in (1, 2):
        build(version)
        handover.hand_over(folders)
    users_files = ["runs/s/notes", "reports/s/notes", "runs/s.history/1/notes"]
    for name in users_files:
        scratch.write(name, "the user's")
    build(3)
    start, seen = scratch.contents("runs", "reports"), set()
    for step in itertools.count():
        for folder in ("runs", "reports"):
            shutil.rmtree(scratch.root / folder)
        for name, content in start.items():
            scratch.write(name, content.decode())
        finished = hand_over_until(folders, step, fault)
        if can_exchange:
            version_in(folders.run), version_in(folders.site)
            assert version_in(folders.numbered(2).run) == 2
        handover.finish_pending(folders)
        present = version_in(folders.run)
        assert folders.runs.kept() == [present - 1] and folders.runs.last_given() == present
        for run in map(folders.numbered, (present - 1, present)):
            assert version_in(run.run) == version_in(run.site) == run.number
        assert all(scratch.read(name) == "the user's" for name in users_files)
        assert present == 2 or list(scratch.contents("runs/s.history/1")) == ["runs/s.history/1/notes"]
        seen.add(present)
        if finished:
            break
    assert seen == {2, 3} and step > 10


def test_a_second_run_of_a_study_is_refused_but_another_study_is_not(tiny):
    tiny.describe("other")
    with handover.lock_study(tiny.job().folders):
        with pytest.raises(InputError, match='"s" is already running'):
            tiny.report()
        assert len(tiny.report("other")) == 2


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_behind(scratch, sent):
    scratch.write("table.csv", "x,y\n1,2\n")
    scratch.describe()
    scratch.stage(
        "00_wait", "import subprocess\nsubprocess.Popen(['sleep', '120'])\nopen('../started', 'w')", "while True: pass"
    )
    running = subprocess.Popen(
        [*COMMAND, "report", "--params", "s"],
        cwd=scratch.root,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: [
            signal.signal(one, signal.SIG_DFL) for one in (signal.SIGINT, signal.SIGHUP)
        ],  # a job in the background may ignore them
    )
    deadline = time.monotonic() + 120
    while not (scratch.root / "started").exists():
        assert running.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    family = psutil.Process(running.pid).children(recursive=True)
    running.send_signal(sent)
    said = running.communicate(timeout=30)[1]
    survivors = psutil.wait_procs(family, timeout=3)[1]
    assert len(family) == 3 and not [one for one in survivors if one.status() != psutil.STATUS_ZOMBIE]
    assert sent == signal.SIGKILL or (running.returncode, said) == (
        130,
        "Stopped. The last good results are untouched.\n",
    )


def test_a_run_leaves_no_thread_behind(tiny):
    tiny.report()
    before = psutil.Process().num_threads()
    tiny.report(force=True)
    assert psutil.Process().num_threads() <= before
