/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the firmware says that the adapter can do, decoded and checked. */
#ifndef HERMON_CAPS_H
#define HERMON_CAPS_H

#include <linux/types.h>
#include <hermon/hw/caps.h>

#define HERMON_MAX_PORTS	2
/* The adapter counts ICM and UARs in 4 KiB pages, whatever the host's are. */
#define HERMON_PAGE_SHIFT	12
#define HERMON_PAGE_BYTES	(1U << HERMON_PAGE_SHIFT)

/* The first UARs carry the EQ doorbells. */
#define HERMON_EQ_UARS		128U

/* The tables in ICM. */
enum hermon_table_id {
	/* The control MPT has four parts, in this order. */
	TABLE_QP_CMPT,
	TABLE_SRQ_CMPT,
	TABLE_CQ_CMPT,
	TABLE_EQ_CMPT,
	TABLE_QPC,
	TABLE_AUXC,
	TABLE_ALTC,
	TABLE_RDMARC,
	TABLE_SRQC,
	TABLE_CQC,
	TABLE_EQC,
	TABLE_DMPT,
	TABLE_MTT,
	TABLE_MCG,
	HERMON_TABLES
};

/* How many of a kind can exist. The first @reserved are the firmware's. */
struct hermon_limit {
	u32 log_max;
	u32 reserved;
};

/* A virtual function's QP1 on one port, and the QP that it sends to. */
struct hermon_proxy {
	u32 qpn, tunnel;
};

/* What the physical function's driver allows a virtual function. */
struct hermon_grant {
	/* Not the translations, whose quota may be too large for its field. */
	u32 qps, srqs, cqs, keys, groups;
	struct hermon_proxy proxies[HERMON_MAX_PORTS];
};

struct hermon_caps {
	/* For the capability bits. */
	struct hw_dev_cap raw;

	struct hermon_limit qps, srqs, cqs, eqs, mpts, mtts, mcgs, pds, xrcds, uars;
	/* If not 0, QUERY_FUNC says which of so many EQs are ours. */
	u32 system_eqs;
	u32 entry_bytes[HERMON_TABLES];
	u64 icm_bytes;

	u32 ports;
	u32 qp_wqes, srq_wqes, cqes;
	u32 sges;
	u32 send_wqe_bytes;
	u32 log_requester_depth, log_responder_depth;
	u32 log_message_bytes, log_lso_bytes;
	u32 log_smallest_page;
	u32 log_group_members;
	u32 rule_members, end_fast_qps;
	u32 log_rss_qps;
	u32 counter_sets;
	u32 blueflame_bytes;
	u32 static_rates;
	u32 ack_delay;
	u32 reserved_lkey;
	/* log2 of the entry sizes that INIT_HCA selects. */
	u32 cqe_shift, eqe_shift;
	u32 uar_shift;
	/* What a QP names if it is not to be counted. */
	u32 no_counter_set;
	/* It may configure the ports, and read their counters and the adapter's. */
	bool port_owner;
	/* Zero for a physical function. */
	struct hermon_grant grant;
};

static inline bool hermon_can(const struct hermon_caps *caps, enum hermon_capability what)
{
	return hw_load(&caps->raw, what);
}

/* Fills @caps from its raw member. Returns NULL, or the name of a value that cannot be true. */
const char *hermon_caps_decode(struct hermon_caps *caps);

#endif
