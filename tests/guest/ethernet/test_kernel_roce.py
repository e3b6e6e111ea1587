# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cases of kverbs/ over RoCE."""
import pytest

from support.cases import self_contained
from support.rdma import kernel_cases, run_kernel_case


@pytest.mark.needs("roce")
@pytest.mark.parametrize("case", self_contained(kernel_cases()))
def test_case(a, b, roce, case):
    run_kernel_case(a, b, case)
