# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An owner's way from a card to a test: hermonctl report in one guest, --card-from for the next."""
import re

from labkit.testing import expect

# What verbs users see of the adapter, without the ports' state.
DESCRIBE = r"ibv_devinfo -v -d hermon0 | sed '/^\s*port:/,$d'"


def test_a_report_boots_as_its_card(tmp_path):
    vm = ["scripts/vm", "--timeout", 300, "--share", tmp_path]
    # With figures that no built-in card has, so that only the report can carry them over.
    expect(0, *vm, *"--no-sm --card cx2 --model ports=1 --model log-pds=10".split(), "--", "sh",
           "-ec", f"scripts/hermonctl report -o /share/report.json; {DESCRIBE} >/share/original")
    original = (tmp_path / "original").read_text()
    assert re.search(r"fw_ver:\s+2\.8\.0", original)
    assert re.search(r"phys_port_cnt:\s+1\n", original)
    # The firmware keeps 4 of the 1,024, and the kernel a quarter of so small a table.
    assert re.search(r"max_pd:\s+765\n", original)

    done = expect(0, *vm, "--card-from", tmp_path / "report.json", "--", "sh", "-ec", f"""
        {DESCRIBE} >/share/copy
        before=$(hca-ctl get port1.tx_packets)
        build/guest/verbs-test hermon0:1 hermon1:1 transfer.both_ways transfer.ud_send \
            xrc.two_srqs limit.pds
        echo packets $(($(hca-ctl get port1.tx_packets) - before))""")
    assert (tmp_path / "copy").read_text() == original
    assert re.search(r"(?m)^packets [1-9][0-9]+$", done.stdout)
    assert "dropped:" not in done.stderr
