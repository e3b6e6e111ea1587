#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Debian's 6.12 source, prepared for building modules for arm64 and for big-endian ppc64,
# both with 64 KiB pages. Each has a directory with build and release, as kernel.sh makes them.
set -euo pipefail
# shellcheck source=scripts/labkit/recipes/apt.sh
. "$(dirname "$0")/apt.sh"

COMMON=(MODULES MODULE_UNLOAD SMP PCI PCI_MSI PCIEPORTBUS PCIEAER NET INET DEBUG_FS
	FTRACE ENABLE_DEFAULT_TRACERS INFINIBAND INFINIBAND_USER_ACCESS
	NETDEVICES ETHERNET MLX4_INFINIBAND NET_DEVLINK BPF_SYSCALL PTP_1588_CLOCK DCB)

# prepare NAME ARCH OPTION...
prepare() {
	local build=$PWD/$1/build
	local make=(make -C source O="$build" ARCH="$2" LLVM=1)
	mkdir -p "$build"
	printf 'CONFIG_%s=y\n' "${COMMON[@]}" "${@:3}" >"$build/wanted"
	"${make[@]}" KCONFIG_ALLCONFIG="$build/wanted" allnoconfig
	if grep -vxFf "$build/.config" "$build/wanted"; then
		echo "Kconfig refused the options above"
		exit 1
	fi
	"${make[@]}" -j"$(nproc)" modules_prepare
	# Every module for ppc64 is linked with this.
	[ "$2" != powerpc ] || "${make[@]}" arch/powerpc/lib/crtsavres.o
	cp "$build/include/config/kernel.release" "$1/release"
	# No kernel was linked, so modpost cannot know its symbols.
	sed -i "1i export ARCH=$2\nexport LLVM=1\nexport KBUILD_MODPOST_WARN=1" "$build/Makefile"
}

apt_use deb trixie
apt_unpack package linux-source-6.12
mkdir source
tar -xf package/usr/src/linux-source-6.12.tar.xz --no-same-owner --strip-components=1 -C source \
	--exclude='linux-source-6.12/'{drivers,fs,net,sound}'/*.[ch]' \
	--exclude={'*.rst','*.yaml','*.dts*',testing,perf/pmu-events}
rm -r package

prepare arm64 arm64 ARM64_64K_PAGES SUSPEND
# One with SR-IOV and one without.
prepare ppc64 powerpc PPC64 PPC_BOOK3S_64 PPC_POWERNV PPC_RADIX_MMU CPU_BIG_ENDIAN PPC_64K_PAGES \
	PCI_IOV

# tests/unit runs the driver's allocator on the kernel's own tree code.
mkdir -p rbtree/linux
cp source/lib/rbtree.c rbtree
cp source/include/linux/rbtree{,_augmented,_types}.h rbtree/linux

find source -mindepth 1 -maxdepth 1 ! -name Makefile ! -name arch ! -name include ! -name scripts \
	-exec rm -r {} +
find source/arch -mindepth 1 -maxdepth 1 ! -name arm64 ! -name powerpc -exec rm -r {} +
