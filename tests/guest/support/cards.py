# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What each card must report. The figures are those that owners of real cards have published."""
from typing import NamedTuple


class Card(NamedTuple):
    part_id: int
    hardware: int
    board_id: str
    firmware: tuple
    rate: str
    features: set


DDR, QDR, FDR = "20 Gb/sec (4X DDR)", "40 Gb/sec (4X QDR)", "56 Gb/sec (4X FDR)"
LATE_FEATURES = {"segmentation", "windows", "timestamps", "port_diagnostics", "cable_events",
                 "many_eqs", "roce", "udp_rss", "managed_steering", "link_modes", "beacon",
                 "copy_rules", "loopback"}

CARDS = {
    "cx1": Card(25418, 0xa0, "HP_09D0000001", (2, 6, 0), DDR, {"rate_limits", "many_eqs"}),
    "cx2": Card(26438, 0xb0, "MT_0D81120009", (2, 8, 0), QDR,
                {"segmentation", "rate_limits", "many_eqs", "roce", "udp_rss", "loopback"}),
    "cx3-early": Card(4099, 0, "MT_1090120019", (2, 11, 500), FDR,
                      {"segmentation", "rate_limits", "roce", "udp_rss", "managed_steering",
                       "loopback"}),
    "cx3": Card(4099, 0, "MT_1090120019", (2, 42, 5000), FDR, LATE_FEATURES),
    "cx3pro": Card(4103, 0, "MT_1100111019", (2, 42, 5000), FDR, LATE_FEATURES | {"roce_v2"}),
}
FEATURES = set().union(*(card.features for card in CARDS.values()))
