# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Take each barrier out of a copy of the driver, and demand that the stage fails. Prints TAP.

`make barriers` runs this, and passes its compiler's and linker's commands in the environment.
"""
import fnmatch
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sites
from sites import Mutant

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
# A failure for these reasons would say nothing about the order of accesses.
NO_VERDICT = ("tests/order/kernel lacks", "Segmentation fault", "does not record")


class Broken(Exception):
    """The mutant could not be judged."""


def run_tool(variable: str, *words: str | Path) -> None:
    result = subprocess.run([*shlex.split(os.environ[variable]), *words], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if result.returncode:
        raise Broken(f"it does not build:\n{result.stdout}")


def build(mutant: Mutant, objects: dict[str, Path], scratch: Path) -> Path:
    for folder in "src", "include":
        shutil.copytree(TOP / folder, scratch / folder)
    for file, text in mutant.files.items():
        (scratch / file).write_text(text)
    changed = {unit: scratch / f"{unit}.o" for unit in mutant.units}
    for unit, output in changed.items():
        run_tool("ORDER_COMPILE", "-Wno-unused", f"-I{scratch}/include", "-c", "-o", output,
                 scratch / unit)
    run_tool("ORDER_LINK", "-o", scratch / "order", *(objects | changed).values(),
             *shlex.split(os.environ["ORDER_LIBRARIES"]))
    return scratch / "order"


def first_failure(program: Path) -> str:
    """The stage's complaint, or nothing if it passes. One late access at a time is enough."""
    result = subprocess.run([program, "-x", "-r", "1"], text=True, capture_output=True, check=False)
    lines = [line for line in result.stdout.splitlines() if not line.startswith(("ok ", "1.."))]
    failure = "\n".join(line.removeprefix("# ") for line in lines[:-1])
    if bool(result.returncode) != bool(failure) or any(words in failure for words in NO_VERDICT):
        raise Broken(f"the stage breaks down:\n{failure}{result.stderr}")
    return failure.partition(" - ")[2]


def judge(mutant: Mutant, objects: dict[str, Path], reason: str | None) -> tuple[bool, str]:
    """Whether all is as it should be, and why."""
    if not mutant.units:
        return False, "no object of the stage has this code"
    try:
        with tempfile.TemporaryDirectory() as scratch:
            failure = first_failure(build(mutant, objects, Path(scratch)))
            failure = failure.replace(f"{scratch}/", "")
    except Broken as error:
        return False, str(error)
    if reason is None:
        return bool(failure), failure or "the stage passes without it: add an episode that needs it"
    if failure:
        return False, f"barriers.toml says that it orders nothing, but: {failure}"
    return True, f"orders nothing here: {reason}"


def report(number: int, name: str, passed: bool, comment: str) -> bool:
    print(f"{'ok' if passed else 'not ok'} {number} - {name}")
    for line in comment.splitlines():
        print(f"# {line}", flush=True)
    return passed


def main() -> int:
    built, pattern = Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "*"
    table = tomllib.loads((HERE / "barriers.toml").read_text())
    driver = sites.Driver(TOP, built)
    mutants = [*driver.weakened(), *(driver.planted(**bug) for bug in table["planted"])]
    names = [mutant.name for mutant in mutants]
    globs = {glob: entry["why"] for entry in table["unneeded"] for glob in entry["mutants"]}
    reasons = {name: why for glob, why in globs.items() for name in fnmatch.filter(names, glob)}
    problems = [f"barriers.toml names no mutant: {glob}"
                for glob in globs if not fnmatch.filter(names, glob)]
    problems += driver.unknown_barriers()
    mutants = [mutant for mutant in mutants if fnmatch.fnmatch(mutant.name, pattern)]
    if not mutants:
        problems.append(f"no mutant's name matches {pattern}")
    if failure := first_failure(built / "order"):
        problems.append(f"the stage fails as it is: {failure}")

    print(f"1..{1 if problems else 1 + len(mutants)}")
    between_cpus = "".join(f"only between CPUs, and absent from every run: {site}\n"
                           for site in driver.between_cpus())
    if not report(1, "each barrier is known", not problems, "\n".join(problems) or between_cpus):
        return 1
    with ThreadPoolExecutor(min(2, len(os.sched_getaffinity(0)))) as pool:
        verdicts = pool.map(lambda one: judge(one, driver.objects, reasons.get(one.name)), mutants)
        results = [report(number, mutant.name, *verdict)
                   for number, (mutant, verdict) in enumerate(zip(mutants, verdicts), start=2)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
