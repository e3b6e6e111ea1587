# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""These tests need scripts/vm --model vfs=8 --model port2=vpi."""
from support import lab

collect_ignore_glob = [] if {"vfs=8", "port2=vpi"} <= set(lab.MODEL) else ["test_*.py"]
