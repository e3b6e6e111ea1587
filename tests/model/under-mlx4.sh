#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Usage: scripts/vm --driver none -- tests/model/under-mlx4.sh [CASE...]
# Lets mlx4 judge each card, each variant and the injected events, in one boot. Prints TAP.
set -u

both() {
	hca-ctl -a 0 "$@" && hca-ctl -a 1 "$@"
}

# start PORT
start() {
	lab-driver load mlx4 && lab-sm start -P "$1"
}

traffic() {
	"$LAB_BIN/verbs-test" "mlx4_0:$1" "mlx4_1:$1" transfer.both_ways cq.every_vector \
		multicast.members_come_and_go
}

card() {
	both card "$1" && start 1 && traffic 1
}

case_cx1() { card cx1; }
case_cx2() { card cx2; }
case_cx3_early() { card cx3-early; }
case_cx3pro() { card cx3pro; }

case_one_port() {
	both set ports 1 && start 1 && traffic 1 && [ ! -e /sys/class/infiniband/mlx4_0/ports/2 ]
}

# mlx4 follows the suggestion until it is told otherwise.
case_dual_protocol() {
	local file
	both set port1 vpi-eth && lab-driver rules mlx4 && modprobe mlx4_core || return
	for file in /sys/bus/pci/drivers/mlx4_core/*/mlx4_port1; do
		grep -q eth "$file" && echo ib >"$file" || return
	done
	start 1 && traffic 1
}

# mlx4 sets that port's QP1 up for RoCE, with fields that the model counts as reserved.
case_port_1_ethernet() {
	both waive user-abi.8-reserved-bits && both set port1 eth && start 2 && traffic 2 &&
		grep -q Ethernet /sys/class/infiniband/mlx4_0/ports/1/link_layer
}

# A setting that mlx4 trips over would describe a card that does not exist.
OBJECTIONS=(
	bus-master=stuck slow-release=1 eq-overflow=fatal refuse-query-eq=1 refuse-query-cq=1
	refuse-cq-move=1 refuse-overrun-cq=1 refuse-late-sw2hw-eq=1 refuse-late-hw2sw-eq=1
	lone-command-eq=refused mcg-needs-all=init refuse-srq-domain=1 unset-schedule=255 secure-host=1
	icm-needs-chunks=1 refuse-small-unmaps=1 mcg-small-entries=1
)

# objecting NAME=VALUE...: from the load to the unload, and no command may fail.
objecting() {
	local setting before=() failed result
	for setting; do
		before+=("${setting%=*} $(hca-ctl get "${setting%=*}")")
		both set "${setting%=*}" "${setting#*=}" || return
	done
	failed=$(both get failed-commands)
	start 1 && traffic 1 &&
		"$LAB_BIN/verbs-test" mlx4_0:1 mlx4_1:1 state.query srq.shared_by_two xrc.two_srqs \
			cq.moderation cq.overrun &&
		lab-sm stop && lab-driver unload mlx4 && [ "$(both get failed-commands)" = "$failed" ]
	result=$?
	for setting in "${before[@]}"; do
		both set "${setting% *}" "${setting#* }"
	done
	return $result
}

case_objections() { objecting "${OBJECTIONS[@]}"; }
case_objections_cx2() { both card cx2 && both set max-vls-at-4k 8 && case_objections; }
case_other_objections() {
	objecting bus-master=pending slow-release=1 lone-command-eq=silent mcg-needs-all=write eq-overflow=silent
}

# logs PATTERN EVENT...
logs() {
	dmesg -C
	hca-ctl -a 1 "${@:2}"
	for _ in {1..50}; do
		dmesg | grep -Eq "$1" && return
		sleep 0.1
	done
	echo "no '$1' after ${*:2}"
	return 1
}

# What mlx4 logs shows that it found each field where the model put it.
case_events() {
	local eq
	start 1 && eq=$(hca-ctl -a 1 route COMMAND) &&
		logs 'Threshold: 105 .* Current Temperature: 110' event FATAL_WARNING 0 0x006e0069 &&
		logs 'Bad cable detected on port 2' event RECOVERABLE_ERROR 1 2 &&
		logs 'CQ overrun on CQN 00abcd' event CQ_ERROR 0 0xabcd 0 1 &&
		logs 'Unhandled event 0e\(07\)' event ECC_ERROR 7 &&
		logs 'Unhandled event 0b\(00\)' event-on "$eq" FEXCH_ERROR &&
		logs "EQ overrun on EQN $eq" event-on "$eq" EQ_OVERFLOW &&
		hca-ctl -a 1 event SERVICE_REQUEST && traffic 1 &&
		[ "$(hca-ctl -a 1 get commands.GET_OP_REQ)" = 2 ]
}

# The model has no Ethernet for mlx4_en to drive, so the kernel must not load it unasked.
modprobe -a ib_uverbs ib_umad
echo /bin/false >/proc/sys/kernel/modprobe

status=0
# shellcheck disable=SC2046
(($#)) || set -- $(compgen -A function case_ | sed s/^case_//)
for name; do
	both card cx3 && both enforce user-abi.8-reserved-bits
	"case_$name"
	result=$?
	lab-sm stop && lab-driver unload mlx4 && both check-idle || result=1
	if ((result)); then
		echo "not ok - $name"
		status=1
	else
		echo "ok - $name"
	fi
done
((status == 0))
