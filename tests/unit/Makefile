# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The driver's pure arithmetic, on the host under ASan and UBSan: make O=DIR check

O ?= ../../build/unit
TOP := ../..
PURE := $(addprefix $(TOP)/src/, fw/caps.c mem/profile.c obj/geometry.c)
HEADERS := $(wildcard *.h $(TOP)/include/hermon/*.h $(TOP)/include/hermon/*/*.h) \
	$(TOP)/src/mem/profile.h
TESTS := $(patsubst %.c, $(O)/%, $(wildcard test_*.c))

# kernel.h stands in for all of these, so they only have to exist.
EMPTY := $(addprefix $(O)/empty/, asm/byteorder.h \
	$(addprefix linux/, align.h bits.h build_bug.h log2.h math.h minmax.h types.h))

CFLAGS := -O1 -g -Wall -Werror -fno-strict-aliasing -fsanitize=address,undefined \
	-fno-sanitize-recover=all -include kernel.h -I$(O)/empty -I$(TOP)/include -I$(TOP)/src

.PHONY: check
check: $(TESTS)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

$(TESTS): $(O)/%: %.c $(PURE) $(HEADERS) $(EMPTY)
	$(CC) $(CFLAGS) -o $@ $< $(PURE) -lcmocka

$(EMPTY):
	@mkdir -p $(@D) && touch $@
