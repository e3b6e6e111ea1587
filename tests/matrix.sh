# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# What tests/run runs: job quick|full host|guest NAME COMMAND...
# `make test` has the quick jobs and must stay within 15 minutes on two cores.

# guest_tests TIER NAME MARKERS 'PYTEST-ARG...' [VM-OPTION...]
guest_tests() {
	# shellcheck disable=SC2086
	job "$1" guest "$2" scripts/vm --timeout "$([ "$1" = quick ] && echo 900 || echo 14400)" "${@:5}" -- \
		${wrapper:-} pytest -q --durations=10 ${fail_fast:+-x} -m "$3" $4
}

# debug_tests NAME MARKERS 'PYTEST-ARG...' [VM-OPTION...]: these keep the driver's coverage.
# With the usual 2,048 management buffers, most of a probe would go on mapping those.
debug_tests() {
	wrapper="tests/coverage/collect ${1#*/}" guest_tests full "${@:1:3}" \
		--kernel debug --iommu --memory 4G --share build/coverage \
		--append ib_core.recv_queue_size=64 "${@:4}"
}

job quick host lint/shellcheck scripts/lab scripts/lint shellcheck
job quick host lint/flake8 scripts/lab scripts/lint flake8
job quick host lint/mypy scripts/lab scripts/lint mypy
job quick host lint/checkpatch scripts/checkpatch
job quick host lint/includes scripts/lab scripts/check-includes
job quick host lint/includes-rejects scripts/lab tests/lab/includes.sh

job quick host unit/driver scripts/lab make -C tests/unit O=/hermon/build/unit check
job quick host unit/pages scripts/lab --with kernel-cross make -C tests/unit/pages check
job quick host unit/compare scripts/lab pytest -q -p no:cacheprovider tests/compare
job quick host unit/model scripts/lab make -C tests/model O=/hermon/build/model-check check
job quick host unit/fuzz scripts/lab make -C tests/fuzz check

for kernel in 6.12 6.1 latest; do
	job quick host "build/$kernel" scripts/module --kernel $kernel --sparse
	job quick host "build/$kernel-sparse-runs" \
		scripts/lab --with "kernel-$kernel" tests/lab/sparse-runs.sh $kernel
done
job full host build/bench scripts/lab --with kernel-6.12 make -s -C tests/bench
job full host build/arm64 scripts/cross arm64
job full host build/ppc64 scripts/cross ppc64
job full host build/cross-rejects scripts/lab --with kernel-cross tests/cross/rejects.sh

job quick host lab/refusals tests/lab/refusals.sh
job quick host lab/cache tests/lab/cache.sh
job quick host lab/runner tests/lab/runner.sh

guest_tests quick guest/hermon quick tests/guest
guest_tests quick guest/mlx4 quick tests/guest --driver mlx4
# Two boots cover two kernels and two platforms; the full tier has the other combinations.
guest_tests quick guest/hermon-6.1-intx smoke tests/guest --kernel 6.1 --intx
guest_tests quick guest/hermon-latest-iommu smoke tests/guest --kernel latest --iommu

pair=tests/guest/clients/pair
guest_tests quick clients/mixed smoke $pair --nodes 2 --driver hermon,mlx4

job quick guest compare/cx3 tests/compare/run
job quick guest lab/recordings tests/lab/recordings.sh
job quick guest lab/verdicts tests/lab/verdicts.sh

guest_tests full clients/mlx4 'quick or slow' $pair --nodes 2 --driver mlx4
guest_tests full clients/hermon 'quick or slow' $pair --nodes 2
for driver in hermon mlx4; do
	guest_tests full "guest/$driver-slow" slow "tests/guest --ignore-glob=*/faults --ignore-glob=*/stress" \
		--driver $driver --memory 4G
	for option in iommu intx; do
		guest_tests full "guest/$driver-$option" smoke tests/guest --driver $driver --$option
	done
	for card in cx1 cx2 cx3-early cx3pro; do
		guest_tests full "guest/$driver-$card" quick tests/guest --driver $driver --card $card
	done
done
for kernel in 6.1 latest; do
	guest_tests full "guest/hermon-$kernel" quick tests/guest --kernel $kernel
	guest_tests full "guest/hermon-$kernel-reloads" slow tests/guest/test_reload.py --kernel $kernel
done
guest_tests full guest/hermon-6.1-iommu smoke tests/guest --kernel 6.1 --iommu
guest_tests full guest/hermon-latest-intx smoke tests/guest --kernel latest --intx
for card in cx1 cx2 cx3-early cx3pro; do
	job full guest "compare/$card" tests/compare/run $card
done
job full guest model/under-mlx4 scripts/vm --driver none --timeout 600 -- tests/model/under-mlx4.sh

faults=tests/guest/faults
debug_tests guest/hermon-debug quick tests/guest --parallel
debug_tests debug/faults slow "$faults --ignore=$faults/test_sweeps.py" --parallel
# Most of a probe is sleep, which --icount skips.
debug_tests debug/sweeps slow $faults/test_sweeps.py --icount
guest_tests full guest/hermon-hotplug slow \
	"$faults/test_fatal.py::test_surprise_removal $faults/test_fatal.py::test_reset_fails" --iommu
guest_tests full guest/hermon-firmware 'quick or slow' \
	"$faults/test_firmware.py $faults/test_firmware_eqs.py $faults/test_fallbacks.py" --iommu
guest_tests full guest/mlx4-firmware slow "$faults/test_firmware.py $faults/test_settings.py" --driver mlx4
# Behind an IOMMU nothing would bounce.
guest_tests full debug/swiotlb slow $faults/test_disturbances.py::test_bounce_buffers \
	--kernel debug --append swiotlb=force --append ib_core.recv_queue_size=64
stress=tests/guest/stress
debug_tests debug/races slow "$stress/test_races.py $stress/test_untrusted.py" --parallel
debug_tests debug/reloads slow $stress/test_reload_races.py --parallel
guest_tests full guest/hermon-shares slow "$stress/test_shares.py $stress/test_floods.py $stress/test_charges.py"
# 2^24 entries and a full table of CQs would take hours on the debug kernel.
guest_tests full guest/hermon-scale slow $stress/test_scale.py --iommu --memory 4G
job full guest debug/coverage tests/coverage/report
job full guest debug/power tests/power/run

job full guest lab/device scripts/vm --driver none --iommu --timeout 300 -- tests/qemu/device.sh
job full guest lab/platform tests/lab/platform.sh
job full guest lab/demo make demo
job full guest lab/card-from tests/lab/card-from.sh

job quick host owner/hermonctl scripts/lab pytest -q -p no:cacheprovider tests/owner
job full host owner/install tests/owner/sandbox tests/owner/install.sh
job full guest owner/package tests/owner/package
job full guest owner/services scripts/vm --systemd --no-sm --timeout 900 -- tests/power/services.sh
