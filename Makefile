# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

KDIR ?= /lib/modules/$(shell uname -r)/build

.PHONY: all demo test test-full bench clean

all:
	@test -f '$(KDIR)/Makefile' || { \
		echo 'No kernel headers in $(KDIR): install them, or set KDIR.' >&2; exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

demo:
	@scripts/vm --model port2=eth -- scripts/labkit/guest/demo

test:
	@tests/run

test-full:
	@tests/run --full

bench:
	@tests/bench/run

clean:
	rm -rf build
	if [ -f '$(KDIR)/Makefile' ]; then $(MAKE) -C '$(KDIR)' M='$(CURDIR)' clean; fi

.PHONY: deb rpm install uninstall

deb rpm:
	@packaging/$@

install uninstall:
	@packaging/install $@
