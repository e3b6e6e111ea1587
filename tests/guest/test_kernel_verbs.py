# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cases of kverbs/."""
import pytest

from support import lab
from support.cards import CARDS
from support.process import run
from support.rdma import run_kernel_case

SMOKE = ["rc", "ud", "srq_lists", "remote_invalidation", "notification", "drain"]
OTHERS = [
    "rc_srq", "rc_dma_region", "uc", "ud_global", "rc_lists", "ud_lists", "atomics", "fence",
    "query_address", "local_invalidation", "past_the_end", "longest_page_list", "large_pages",
    "chained_registration", "full_queues", "bad_request_in_chain", "signal_all",
    "poll_in_batches", "purge_on_destroy", "purge_on_reset", "reuse_after_reset", "drain_srq",
    "bursts", "checksums", "short_receive", "short_receive_srq", "qp_event_in_workqueue",
]
# mlx4 hands empty entries to the adapter.
HERMON_ONLY = ["empty_entries", "empty_entries_srq"]
# The latest kernel has no ib_resize_cq().
if lab.KERNEL != "latest":
    OTHERS.append("resize_cq")


@pytest.mark.parametrize("case", [
    *(pytest.param(case, marks=pytest.mark.smoke) for case in SMOKE),
    *OTHERS,
    *(pytest.param(case, marks=pytest.mark.hermon) for case in HERMON_ONLY),
])
def test_case(a, b, case):
    run_kernel_case(a, b, case)


@pytest.mark.smoke
def test_segmentation_where_the_card_has_it(a, b):
    offered = "segmentation" in CARDS[lab.CARD].features
    run_kernel_case(a, b, "segmentation" if offered else "no_segmentation")


# mlx4 steps down through the verbs' codes, which are not in order of speed.
@pytest.mark.hermon
def test_rate_limit_is_rounded_down_to_one_of_the_card(a, b):
    offered = "rate_limits" in CARDS[lab.CARD].features
    run_kernel_case(a, b, "rate_limit" if offered else "no_rate_limit")


@pytest.mark.hermon
def test_adaptive_moderation(a, b):
    changes = {}
    for setting in ("on", "off"):
        run("rdma", "dev", "set", b.device, "adaptive-moderation", setting)
        with b.adapter.growth() as grown:
            run_kernel_case(a, b, "bursts")
        changes[setting] = grown["commands.MODIFY_CQ"]
    assert changes["off"] == 0 < changes["on"]
