# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# All of src/mem on the host, with pages of 4, 16 and 64 KiB, under ASan and UBSan:
#
#   scripts/lab --with kernel-cross make -C tests/unit/pages check

O ?= ../../../build/unit-pages
TOP ?= ../../..
RBTREE := /cache/kernel-cross/rbtree
SHIFTS := 12 14 16

# A virtual function has no pages of its own to manage.
SOURCES := $(filter-out %/remote.c,$(wildcard *.c $(TOP)/src/mem/*.c)) $(TOP)/src/fw/caps.c \
	$(RBTREE)/rbtree.c
HEADERS := $(wildcard *.h ../*.h $(TOP)/src/mem/*.h $(RBTREE)/linux/*.h \
	$(addprefix $(TOP)/include/hermon/,*.h hw/*.h))
# stubs.h stands in for the kernel's headers, so they only have to exist.
EMPTY := $(addprefix $(O)/empty/,$(sort $(shell \
	sed -En 's,^.include <((linux|asm)/.*)>,\1,p' $(SOURCES) $(HEADERS))))

SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS := -Og -g -Wall -Werror -fno-strict-aliasing -ffunction-sections $(SANITIZE) \
	-D'EXPORT_SYMBOL(name)=' -D'IS_ENABLED(option)=0' -D'KBUILD_MODNAME="hermon"' \
	-include stubs.h -I$(RBTREE) -I$(O)/empty -I$(TOP)/include -I$(TOP)/src \
	$(shell pkg-config --cflags glib-2.0)

vpath %.c $(sort $(dir $(SOURCES)))

.PHONY: check
check: $(SHIFTS:%=$(O)/%/tests)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

define for_shift
$(O)/$(1)/tests: $(patsubst %.c,$(O)/$(1)/%.o,$(notdir $(SOURCES)))
	$(CC) $(SANITIZE) -Wl,--gc-sections -o $$@ $$^ -lcmocka $(shell pkg-config --libs glib-2.0)

$(O)/$(1)/%.o: %.c $(HEADERS) $(EMPTY)
	@mkdir -p $$(@D)
	$(CC) $(CFLAGS) -DPAGE_SHIFT=$(1) -c -o $$@ $$<
endef
$(foreach shift,$(SHIFTS),$(eval $(call for_shift,$(shift))))

$(EMPTY):
	@mkdir -p $(@D) && touch $@
