#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Compare what hermon and mlx4 told the firmware. Fails on a difference with no written reason."""
import argparse
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from records import Values, read_trace

# The pseudo-field of a record that only one driver sent.
SENT = "sent"
STEPS_SHOWN = 3


class Difference(NamedTuple):
    """The values that only hermon, and only mlx4, gave a field."""
    record: str
    field: str
    hermon: frozenset[str]
    mlx4: frozenset[str]


def matches(text: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(text, pattern) for pattern in patterns)


@dataclass
class Reason:
    """An entry of reasons.toml."""
    records: list[str]
    fields: list[str]
    why: str
    hermon: list[str] = field(default_factory=list)
    mlx4: list[str] = field(default_factory=list)
    cards: list[str] = field(default_factory=lambda: ["*"])

    def explains(self, difference: Difference) -> bool:
        return (matches(difference.record, self.records)
                and matches(difference.field, self.fields)
                and all(matches(value, self.hermon) for value in difference.hermon)
                and all(matches(value, self.mlx4) for value in difference.mlx4))


def differences(hermon: Values, mlx4: Values) -> dict[Difference, list[str]]:
    """With the steps in which each shows."""
    found = defaultdict(list)
    for place in sorted(hermon.keys() | mlx4.keys()):
        if place in hermon and place in mlx4:
            ours, theirs = hermon[place], mlx4[place]
        else:
            ours, theirs = ({SENT: {"yes" if place in side else "no"}} for side in (hermon, mlx4))
        for name in sorted(ours.keys() | theirs.keys()):
            left, right = (frozenset(side.get(name, {"absent"})) for side in (ours, theirs))
            if left != right:
                found[Difference(place.record, name, left - right, right - left)].append(place.step)
    return found


def describe(difference: Difference, steps: list[str]) -> str:
    hermon, mlx4 = (",".join(sorted(values)) or "-" for values in difference[2:])
    more = f" and {len(steps) - STEPS_SHOWN} more" if len(steps) > STEPS_SHOWN else ""
    return (f"{difference.record} {difference.field}: only hermon {hermon}; only mlx4 {mlx4} "
            f"(in {', '.join(steps[:STEPS_SHOWN])}{more})")


def report(hermon: Values, mlx4: Values, reasons: list[Reason]) -> Iterator[str]:
    """Lines of TAP."""
    found = differences(hermon, mlx4)
    shared = hermon.keys() & mlx4.keys()
    unexplained = [one for one in found if not any(reason.explains(one) for reason in reasons)]
    unused = [reason for reason in reasons if not any(map(reason.explains, found))]

    yield (f"# {sum(len(hermon[place]) for place in shared)} fields compared, in "
           f"{len({place.record for place in shared})} kinds of record; {len(found)} differences")
    yield f"{'' if shared else 'not '}ok - both drivers did the work"
    yield f"{'not ' if unexplained else ''}ok - every difference has a reason"
    for difference in unexplained:
        yield f"#   {describe(difference, found[difference])}"
    for reason in unused:
        yield f"# unused reason: {' '.join(reason.records)}: {' '.join(reason.fields)}"


def load_reasons(path: Path, card: str) -> list[Reason]:
    reasons = [Reason(**entry) for entry in tomllib.loads(path.read_text()).get("reason", [])]
    if not all(reason.why.strip() for reason in reasons):
        raise ValueError(f"{path}: a reason has an empty 'why'")
    return [reason for reason in reasons if matches(card, reason.cards)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hermon", type=Path, help="a trace of work.sh under hermon")
    parser.add_argument("mlx4", type=Path, help="the same under mlx4")
    parser.add_argument("reasons", type=Path, nargs="+", help="files such as reasons.toml")
    parser.add_argument("--card", default="cx3")
    arguments = parser.parse_args()
    try:
        reasons = [reason for path in arguments.reasons
                   for reason in load_reasons(path, arguments.card)]
        hermon, mlx4 = (read_trace(path.read_text().splitlines())
                        for path in (arguments.hermon, arguments.mlx4))
    except (OSError, TypeError, ValueError) as error:
        parser.error(str(error))
    lines = list(report(hermon, mlx4, reasons))
    print("\n".join(lines))
    return any(line.startswith("not ok") for line in lines)


if __name__ == "__main__":
    sys.exit(main())
