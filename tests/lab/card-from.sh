#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# An owner's way from a card to a test: hermonctl report in one guest, --card-from for the next.
# shellcheck source=tests/lab/tap.sh
. "$(dirname "$0")/tap.sh"

# What verbs users see of the adapter, without the ports' state.
DESCRIBE="ibv_devinfo -v -d hermon0 | sed '/^\s*port:/,\$d'"

test_a_report_boots_as_its_card() {
	# With figures that no built-in card has, so that only the report can carry them over.
	expect 0 scripts/vm --timeout 300 --no-sm --share "$scratch" \
		--card cx2 --model ports=1 --model log-pds=10 -- \
		sh -ec "scripts/hermonctl report -o /share/report.json; $DESCRIBE >/share/original"
	has original 'fw_ver:\s+2\.8\.0'
	has original 'phys_port_cnt:\s+1$'
	# The firmware keeps 4 of the 1,024, and the kernel a quarter of so small a table.
	has original 'max_pd:\s+765$'

	expect 0 scripts/vm --timeout 300 --share "$scratch" --card-from "$scratch/report.json" -- \
		sh -ec "$DESCRIBE >/share/copy
			before=\$(hca-ctl get port1.tx_packets)
			build/guest/verbs-test hermon0:1 hermon1:1 transfer.both_ways transfer.ud_send \
				xrc.two_srqs limit.pds
			echo packets \$((\$(hca-ctl get port1.tx_packets) - before))"
	diff "$scratch/original" "$scratch/copy" || fail "the copy is another card"
	has out '^packets [1-9][0-9]+$'
	has err 'dropped: Ethernet$'
}

run_tests "$@"
