#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The kernel's selftests for network drivers, which Debian ships only in the kernel's source.
set -euo pipefail
# shellcheck source=scripts/labkit/recipes/apt.sh
. "$(dirname "$0")/apt.sh"

apt_use deb trixie
apt_unpack package linux-source-6.12
tar -xf package/usr/src/linux-source-6.12.tar.xz --no-same-owner --strip-components=1 \
	linux-source-6.12/{Documentation/netlink,tools/net/ynl} \
	linux-source-6.12/tools/testing/selftests/{kselftest.h,net,drivers/net}
rm -r package
cd tools/testing/selftests
cc -O2 -D_GNU_SOURCE -I. -o net/lib/csum net/lib/csum.c
