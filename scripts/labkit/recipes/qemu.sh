#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Debian's QEMU for the target $1, cut down to one machine and compiled without our device.
# tests/qemu/Makefile links the device in, so changing it costs seconds.
set -euo pipefail
# shellcheck source=scripts/labkit/recipes/apt.sh
. "$(dirname "$0")/apt.sh"

target=$1
case $target in
x86_64) devices=(Q35 VTD SERIAL_ISA) features=(--enable-kvm --disable-fdt) ;;
aarch64) devices=(ARM_VIRT) features=(--enable-fdt=system) ;;
esac

apt_use deb-src trixie
apt-get source --download-only qemu
dpkg-source --no-check -x qemu_*.dsc src
rm qemu_*

# QEMU 10.0 keeps an index into the memory map in each TLB entry, and flushes other CPUs' TLBs
# only after the map has changed. Under --parallel, one card's reset then sends another CPU's
# register accesses to the wrong device. Keep the section itself, which RCU holds until the flush.
sed -i 's/^ *hwaddr xlat_section;/& MemoryRegionSection *section;/' src/include/hw/core/cpu.h
sed -i -e 's/^ *full->xlat_section = .*;/& full->section = section;/' \
	-e 's/^io_prepare(/&MemoryRegionSection *kept, /' -e 's/= io_prepare(/&full->section, /' \
	-e 's/= iotlb_to_section(cpu, xlat, attrs);/= kept;/' src/accel/tcg/cputlb.c

printf 'CONFIG_%s=y\n' "${devices[@]}" PCIE_PORT VIRTIO_PCI VIRTIO_9P VIRTIO_SERIAL VIRTIO_BLK \
	VIRTIO_NET >"src/configs/devices/$target-softmmu/lab.mak"

mkdir obj
cd obj
../src/configure --target-list="$target-softmmu" --without-default-features \
	--without-default-devices --with-devices-"$target"=lab --enable-tcg "${features[@]}" \
	--enable-virtfs --enable-attr --enable-cap-ng --disable-install-blobs \
	--disable-download --disable-debug-info --disable-qom-cast-debug --disable-werror \
	--disable-stack-protector
ninja -j"$(nproc)" "qemu-system-$target"

# What tests/qemu/Makefile needs: how QEMU compiles a device, and how it links.
ninja -t compdb -x c_COMPILER c_COMPILER_RSP c_LINKER c_LINKER_RSP >../commands.json
rm -rf ../src/{docs,pc-bios,roms,tests}
