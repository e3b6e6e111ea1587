#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Check that the traps, the model's rules, the waivers and the unit tests agree. Prints TAP."""
import re
import sys
from pathlib import Path
from typing import NamedTuple

MODEL = Path(__file__).resolve().parent

# How many traps each chapter has. They are numbered from 1.
CHAPTERS = {"pci": 13, "commands": 15, "bring-up": 15, "events": 13, "mad-multicast": 15,
            "memory": 15, "queues": 20, "work-requests": 16, "ethernet": 19, "roce": 11,
            "flash": 7, "sriov": 14}
NOT_ENFORCED = "Not enforced"


class Row(NamedTuple):
    trap: str
    rules: list[str]
    tests: list[str]
    text: str


class Rule(NamedTuple):
    name: str
    mark: str
    has_evidence: bool


def read(*patterns: str) -> str:
    return "\n".join(path.read_text() for pattern in patterns for path in MODEL.glob(pattern))


def words(column: str) -> list[str]:
    return [word for word in column.split() if word != "-"]


def read_rows() -> list[Row]:
    rows = []
    for line in read("traps.txt").splitlines():
        if line.strip() and not line.startswith("#"):
            trap, rules, tests, text = line.split("|", 3)
            rows.append(Row(trap.strip(), words(rules), words(tests), text.strip()))
    return rows


def read_rules() -> dict[str, Rule]:
    """By the name of the macro."""
    found = re.findall(r'^(/\* .+ \*/\n)?#define (RULE_\w+)\s+(\w*)\(?"(.+)"',
                       read("core/rules.h"), re.M)
    return {macro: Rule(name, mark, bool(comment)) for comment, macro, mark, name in found}


def check_marks(rules: dict[str, Rule]) -> dict[str, set[str]]:
    """Real cards accept the drivers that have waivers, and so whatever those do."""
    waivers = read("*-waivers.txt")
    waived = set(re.findall(r"^[^#\s]\S*", waivers, re.M))
    cards = {rule.name for rule in rules.values() if rule.mark == "CARD_RULE"}
    own = {rule.name for rule in rules.values() if rule.mark == "OWN_RULE"}
    refusals = re.findall(r"refuse\([^;]*?(RULE_\w+)", read("**/*.c"))
    names = {rule.name for rule in rules.values()}
    return {
        "every rule is marked as the card's or our own": names - cards - own,
        "every rule of the card's says how that is known":
            cards - {rule.name for rule in rules.values() if rule.has_evidence},
        "every waiver names a rule": waived - names,
        "every waiver has a reason":
            set(re.findall(r"^([^#\s]\S*)$(?!\n\t\S)", waivers, re.M)),
        "no waived rule is the card's": waived & cards,
        "no waived rule refuses": waived & {rules[macro].name for macro in refusals},
    }


def main() -> int:
    rows = read_rows()
    defined = read_rules()
    rules = {rule.name for rule in defined.values()}
    reported = set(re.findall(r"RULE_\w+", read("**/*.c")))
    listed = {rule for row in rows for rule in row.rules}
    unit_tests = read("unit/**/*.c")
    tests = set(re.findall(r"^\w*TEST\((\w+)\)", unit_tests, re.M))
    traps = {f"{chapter}.{n + 1}" for chapter, count in CHAPTERS.items() for n in range(count)}

    leftovers = {
        "every trap has a row": traps - {row.trap for row in rows},
        "every row has a test or a reason":
            traps - {row.trap for row in rows if row.tests or NOT_ENFORCED in row.text},
        "every named test exists": {test for row in rows for test in row.tests} - tests,
        "every rule is in the row that its name starts with":
            rules - {rule for row in rows for rule in row.rules if rule.startswith(row.trap + "-")},
        "every rule in a row exists": listed - rules,
        "every rule is reported": defined.keys() - reported,
        "every rule is expected by a test":
            {rule for rule in rules if f'"{rule}"' not in unit_tests},
        **check_marks(defined),
    }
    for claim, left in leftovers.items():
        print(f"not ok - {claim}: {' '.join(sorted(left))}" if left else f"ok - {claim}")
    return any(leftovers.values())


if __name__ == "__main__":
    sys.exit(main())
