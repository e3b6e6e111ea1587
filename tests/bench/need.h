/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the benchmark's programs share. */
#include <err.h>
#include <sys/io.h>
#include <sys/mman.h>

#include "guest/kverbs/meter.h"

#define need(what) ({ __auto_type it = (what); if (!it) err(1, "%s", #what); it; })

/* No page of the program may have to come over 9p during a lap. */
static inline void prepare_meter(void)
{
	need(!ioperm(CHANNEL_BASE, CHANNEL_BYTES, 1) && !mlockall(MCL_CURRENT));
}
