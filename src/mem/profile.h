/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How large each table is and where it lies in ICM. */
#ifndef HERMON_MEM_PROFILE_H
#define HERMON_MEM_PROFILE_H

#include <hermon/caps.h>
#include <hermon/hw/mcg.h>

struct hermon_table {
	u64 base;
	/* The space for one object. */
	u32 entry_bytes;
	u32 log_entries;
	/* So many entries from the first must be backed before INIT_HCA. */
	u32 pinned;
};

struct hermon_profile {
	/* The inputs: whether steering is managed, and whether there are virtual functions. */
	bool managed, shared;
	struct hermon_table tables[HERMON_TABLES];
	u64 icm_bytes;
	u32 log_responder_depth;
	/* Doorbell pages that may be given out, counted in host pages. */
	u32 first_uar_page, end_uar_page;
	/* Special QPs are the eight numbers from here. */
	u32 special_qps;
	/* These numbers are the same after each start, with or without virtual functions. */
	u32 first_fixed_qp, end_fixed_qps;
	/* Ordinary numbers start here. */
	u32 first_qp;
};

#define HERMON_SPECIAL_QPS	8

static inline u32 hermon_table_entries(const struct hermon_table *table)
{
	return 1U << table->log_entries;
}

static inline u64 hermon_table_address(const struct hermon_table *table, u32 index)
{
	return table->base + (u64)index * table->entry_bytes;
}

static inline u32 hermon_first_overflow_group(const struct hermon_caps *caps)
{
	return (1U << HERMON_LOG_MCG_BUCKETS) + caps->mcgs.reserved;
}

const char *hermon_profile_make(struct hermon_profile *profile, const struct hermon_caps *caps,
				u64 ram_pages, unsigned int page_shift);
/* For a virtual function, whose @caps have the sizes that the physical function chose. */
const char *hermon_profile_follow(struct hermon_profile *profile, const struct hermon_caps *caps,
				  u64 ram_pages, unsigned int page_shift);

#endif
