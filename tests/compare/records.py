# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reduce a trace of the model to the values that each field took, step by step."""
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# The step of whatever happens when the subnet manager or a cache says so, not when the work does.
BACKGROUND = "background"

SERVICES = {"0x0": "RC", "0x1": "UC", "0x3": "UD", "0x6": "XRC", "0x7": "MLX"}
BACKGROUND_COMMANDS = re.compile(
    r"(UN)?MAP_|MAD_IFC|\w+_PORT|\w+_EQ|QUERY_(HCA|IF_STAT)|DIAG_RPRT|NOP|DUMP_ETH")

# Addresses and the numbers of objects, of which only "zero or not" is compared.
OPAQUE = re.compile(
    r"(.*_)?(base|address|record|key|pd|xrcd|cq|eq|uar|qpn|srqn|peer|psn|list|start)"
    r"|number|icm|mtt_low|in\.(mtt_index|next|qpn)")
# Commands whose input modifier is such a number or a count of them, and whose input is an address.
OPAQUE_MODIFIER = re.compile(r"\w+_(QP|CQ|SRQ|EQ|MPT|MCG)|(UN)?MAP_\w+")
OPAQUE_INPUT = {"UNMAP_ICM", "SET_ICM_SIZE", "2ERR_QP", "RTS2SQD_QP", "FLOW_DETACH"}
SEND_WITH_INVALIDATE = "0x1"
# The top byte of a modifier holds flags, as does bit 23 of a QP number.
MODIFIER_FLAGS = 0xff000000
XRC_TARGET = 0x800000


class Place(NamedTuple):
    step: str
    record: str


# For each kind of record in each step, the values of each field.
Values = dict[Place, dict[str, set[str]]]


def record_name(kind: str, name: str, fields: dict[str, str]) -> str:
    """Records of one name are compared with each other, so it holds whatever selects a format."""
    parts = [name]
    if "service" in fields:
        parts.append(SERVICES.get(fields["service"], fields["service"]))
    if kind == "work" and "opcode" in fields:
        parts.append(fields["opcode"])
    if name == "MAD_IFC":
        parts += [fields[f"in.{part}"] for part in ("class", "method", "attribute")]
    if "form" in fields:
        parts.append(fields["form"])
    if name == "FLOW_ATTACH":
        parts.append(fields["in.type"])
    if "rss_log_qps" in fields:
        parts.append("RSS")
    if name == "MODIFY_CQ":
        parts.append(fields["op_mod"])
    if name == "SW2HW_MPT":
        parts.append("window" if fields["region"] == "0x0" else
                     "fast" if fields["fast"] == "0x1" else
                     "physical" if fields["physical"] == "0x1" else "region")
    return "/".join(parts)


def normalise(name: str, field: str, value: str) -> str:
    if field == "in_mod" and OPAQUE_MODIFIER.fullmatch(name):
        return hex(int(value, 16) & (MODIFIER_FLAGS | XRC_TARGET * name.endswith("_QP")))
    if OPAQUE.fullmatch(field) or (field == "in" and name in OPAQUE_INPUT):
        return "set" if int(value, 16) else "0x0"
    return value


def is_background(record: str) -> bool:
    return bool(BACKGROUND_COMMANDS.match(record)) or "/MLX" in record


def parse_fields(pairs: Iterable[str]) -> dict[str, str]:
    """Without what firmware answered. A context's own status comes after the command's."""
    fields: dict[str, str] = {}
    for key, _, value in (pair.partition("=") for pair in pairs):
        if key == "immediate" and fields["opcode"] == SEND_WITH_INVALIDATE:
            key = "invalidate_key"
        if key != "out" and not key.startswith("out."):
            fields[f"context_{key}" if key in fields else key] = value
    return fields


def read_trace(lines: Iterable[str]) -> Values:
    values: Values = defaultdict(lambda: defaultdict(set))
    step = "load"
    for line in lines:
        _time, _adapter, kind, name, *pairs = line.split()
        if kind == "mark":
            step = name
        elif kind in ("cmd", "work"):
            fields = parse_fields(pairs)
            record = record_name(kind, name, fields)
            seen = values[Place(BACKGROUND if is_background(record) else step, record)]
            for field, value in fields.items():
                seen[field].add(normalise(name, field, value))
    return values
