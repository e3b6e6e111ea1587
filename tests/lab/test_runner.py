# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""tests/run counts truly and hides no failure. Each test has a checkout with its own matrix."""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from labkit import CHECKOUT
from labkit.testing import eventually, expect

PASS, FAIL, ERROR, SKIP = "", "<failure/>", "<error/>", "<skipped/>"


def junit(*outcomes, file="junit.xml"):
    cases = "".join(f"<testcase>{outcome}</testcase>" for outcome in outcomes)
    return f"echo '<testsuites><testsuite>{cases}</testsuite></testsuites>' >{{results}}/{file}"


def job(name, script, format="CHECK", tier="QUICK", lane="HOST", minutes=1, **fields):
    return (f"Job(Tier.{tier}, Lane.{lane}, 'sample/{name}', {minutes}, Format.{format}, "
            f"{shlex.join(['sh', '-c', script, 'sh'])!r}, **{fields!r})")


def counted(name, **fields):
    """A job that notes each of its runs, and fails while build/broken-NAME exists."""
    return job(name, f"echo {name} >>build/runs; ! test -e build/broken-{name}", **fields)


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        for name in "scripts", "tests/runner", "tests/coverage":
            shutil.copytree(CHECKOUT / name, folder / name)
        shutil.copy(CHECKOUT / "tests/run", folder / "tests")
        (folder / "build").mkdir()

    def matrix(self, *jobs):
        (self.folder / "tests/matrix.py").write_text(
            f"from runner.jobs import *\nJOBS = [{', '.join(jobs)}]\n")

    def run(self, status, *arguments):
        return expect(status, self.folder / "tests/run", *arguments).stdout

    def refusal(self, *arguments):
        done = expect(125, self.folder / "tests/run", *arguments)
        assert not done.stdout and done.stderr.count("\n") == 1
        return done.stderr

    def ran(self, status, *arguments):
        """The names of the counted jobs that ran."""
        runs = self.folder / "build/runs"
        runs.write_text("")
        self.run(status, *arguments)
        return runs.read_text().split()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.fixture
def mixed(checkout):
    checkout.matrix(job("pytest", junit(PASS, PASS, PASS, SKIP, SKIP), "JUNIT"),
                    job("warned", junit(*[PASS] * 4) + "; exit 125", "JUNIT"),
                    job("lying", "echo 'not ok - but the status is 0'", "TAP"),
                    job("slow", "true", tier="FULL"))
    return checkout


def test_failures_are_counted(mixed):
    output = mixed.run(1)
    assert re.findall(r"(?m)^FAILED +(\S+)", output) == ["sample/warned", "sample/lying"]
    assert output.endswith("\n7 passed, 2 failed, 2 skipped\n")


def test_selection(mixed):
    assert mixed.run(0, "sample/pytest", "--full", "*/slow").endswith(
        "\n4 passed, 0 failed, 2 skipped\n")
    assert mixed.run(0, "--list", "sample").split() == [
        "sample/pytest", "sample/warned", "sample/lying"]
    assert "no job matches sample/slow" in mixed.refusal("sample/slow")
    assert "unknown option --fast" in mixed.refusal("--fast")


def test_a_named_job_runs_only_by_its_name(checkout):
    checkout.matrix(counted("a"), counted("b", tier="NAMED"))
    assert checkout.ran(0, "--full") == checkout.ran(0, "--full", "sample") == ["a"]
    assert checkout.ran(0, "sample/b") == ["b"]


def test_fail_fast(mixed):
    output = mixed.run(1, "--fail-fast")
    assert "sample/warned" in output
    assert "sample/lying" not in output


def test_fail_fast_reaches_the_job(checkout):
    checkout.matrix(job("pytest", 'test "$1" = -x', fail_fast="-x"))
    checkout.run(0, "--fail-fast")
    checkout.run(1)


@pytest.mark.parametrize("format, script, total", [
    ("CHECK", "echo 'not ok'", "1 passed, 0 failed"),
    ("JUNIT", f"{junit(PASS)}; {junit(PASS, SKIP, file='2.xml')}", "2 passed, 0 failed, 1 skipped"),
    ("TAP", r"printf '1..3\nok 1\nok 2 # SKIP why\nnot ok 3 # SKIP\n# ok\nokay\n'; echo ok >&2",
     "1 passed, 0 failed, 2 skipped"),
])
def test_results_that_pass(checkout, format, script, total):
    checkout.matrix(job("one", script, format))
    assert checkout.run(0).splitlines()[-1] == total


@pytest.mark.parametrize("format, script, reason", [
    ("CHECK", "exit 3", "exit status 3"),
    ("JUNIT", "echo 3 passed in 0.1s", "it ran no test"),
    ("JUNIT", junit(), "it ran no test"),
    ("JUNIT", junit(SKIP), "it ran no test"),
    ("JUNIT", junit(PASS, FAIL), "a test failed"),
    ("JUNIT", junit(PASS, ERROR), "a test failed"),
    ("JUNIT", "echo '<testsuites>' >{results}/junit.xml", "junit.xml: no element found"),
    ("TAP", "true", "it ran no test"),
    ("TAP", "echo ok; kill -KILL $$", "exit status -9"),
    ("TAP", "echo 1..2; echo ok", "it planned 2 tests and reported 1"),
    ("TAP", "echo ok; echo 'Bail out!'", "(Bail out!"),
])
def test_results_that_fail(checkout, format, script, reason):
    checkout.matrix(job("one", script, format))
    output = checkout.run(1)
    assert reason in output
    assert ", 1 failed" in output.splitlines()[-1]


def test_old_results_do_not_count(checkout):
    checkout.matrix(job("one", f"test -e build/once || {junit(PASS)}; touch build/once", "JUNIT"))
    checkout.run(0)
    assert "it ran no test" in checkout.run(1)


def test_resume_skips_what_has_passed(checkout):
    checkout.matrix(counted("a"), counted("b"))
    (checkout.folder / "build/broken-b").touch()
    assert checkout.ran(1, "--resume") == ["a", "b"]
    assert checkout.ran(1, "--resume") == ["b"]
    (checkout.folder / "build/broken-b").unlink()
    assert checkout.ran(0, "--resume") == ["b"]
    assert checkout.ran(0, "--resume") == []
    assert checkout.run(0, "--resume").endswith("\n2 passed, 0 failed\n")
    assert checkout.ran(0) == ["a", "b"]


@pytest.mark.parametrize("change", ["echo 2 >file", "touch new", "rm file", "mv file other",
                                    "chmod +x file", "ln -s tests link",
                                    "mkdir tests/build; touch tests/build/new"])
def test_resume_notices_any_change(checkout, change):
    checkout.matrix(counted("a"))
    (checkout.folder / "file").write_text("1\n")
    checkout.run(0)
    expect(0, "sh", "-ec", change, cwd=checkout.folder)
    assert checkout.ran(0, "--resume") == ["a"]


def test_a_pass_on_a_changing_checkout_is_not_resumed(checkout):
    checkout.matrix(job("edit", "touch new"), counted("a"), job("undo", "rm new"))
    checkout.run(0)
    assert "earlier" not in checkout.run(0, "--resume")


def test_an_interrupted_run_resumes(checkout):
    # One process makes the file and waits: a shell can miss a signal that comes as it forks.
    hang = 'import os, time; os.mknod("build/once"); time.sleep(600)'
    checkout.matrix(counted("a"), job("hang", f"test -e build/once || exec python3 -c '{hang}'"),
                    counted("b"))
    with subprocess.Popen([checkout.folder / "tests/run"], process_group=0,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        eventually((checkout.folder / "build/once").exists, "the second job")
        os.killpg(run.pid, signal.SIGINT)
    assert run.returncode == 130
    assert checkout.ran(0, "--resume") == ["b"]


def test_shards_divide_the_jobs_in_order(checkout):
    checkout.matrix(counted("host", minutes=25), *(
        counted(name, lane="GUEST", minutes=minutes)
        for name, minutes in {"a": 20, "b": 10, "c": 15, "d": 16, "e": 1}.items()))
    assert checkout.run(0, "--shards").replace("sample/", "").splitlines() == [
        " 1 30.0 min: host a b", " 2 15.0 min: c", " 3 17.0 min: d e"]
    assert checkout.ran(0, "--shard", 3) == ["d", "e"]
    for number in 0, 4:
        assert f"no shard {number}" in checkout.refusal("--shard", number)


def test_a_bad_matrix_is_refused(checkout):
    checkout.matrix(counted("long", minutes=31))
    assert "sample/long takes more than 30 minutes" in checkout.refusal()
    checkout.matrix(counted("twin"), counted("twin"))
    assert "two jobs are called sample/twin" in checkout.refusal()


def test_times_stand_beside_the_declared_ones(checkout):
    checkout.matrix(job("a", "sleep 0.2", minutes=5), counted("b"))
    checkout.run(0, "sample/a")
    file = checkout.folder / "build/results/sample-a/record.json"
    record = json.loads(file.read_text())
    assert record["seconds"] >= 0.2
    file.write_text(json.dumps(record | {"seconds": 90}))
    assert checkout.run(0, "--times").split()[3:] == ["sample/a", "5.0", "1.5",
                                                      "sample/b", "1.0", "-"]


def test_the_lanes_run_side_by_side_in_one_session(checkout):
    def meet(me, other):
        return (f"cut -d ' ' -f 6,19 /proc/$$/stat >build/{me}; "
                f"timeout 30 sh -c 'until test -e build/{other}; do sleep 0.1; done'")

    checkout.matrix(job("host", meet("host", "guest")),
                    job("guest", meet("guest", "host"), lane="GUEST"))
    checkout.run(0)
    for lane, niceness in ("host", min(os.nice(0) + 15, 19)), ("guest", os.nice(0)):
        assert (checkout.folder / "build" / lane).read_text() == f"{os.getsid(0)} {niceness}\n"


def test_coverage_takes_only_this_checkouts_counts(checkout):
    report = checkout.folder / "tests/coverage/report"
    checkout.matrix(counted("a", coverage=True), counted("b", coverage=True))
    # In place of gcovr, which would need the debug kernel.
    (checkout.folder / "scripts/labkit/tree.py").write_text(
        "def command(words, entries): return ['echo', *words]")
    checkout.run(0)
    (checkout.folder / "edit").touch()
    assert "this checkout has no counts" in expect(125, report).stderr
    checkout.run(0, "sample/b")
    done = expect(0, report)
    assert re.findall(r"build/\S+", done.stdout) == ["build/results/sample-b/coverage"]
    assert "left out, as they have not passed on this checkout: sample/a" in done.stderr
