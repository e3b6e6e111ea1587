/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The multicast table. */
#ifndef MODEL_MCG_H
#define MODEL_MCG_H

#include "core/model.h"

#define MCG_MEMBERS_AT	0x20
#define MCG_MAX_MEMBERS	1016	/* of one group */

/* Walks the table in ICM. Stores the group's member words and returns how many. */
size_t mcg_lookup(struct hca *hca, const u8 *gid, u32 members[MCG_MAX_MEMBERS]);
/* The same for B0 steering's entries, and for its default ones. */
size_t mcg_lookup_mac(struct hca *hca, const u8 *key, u32 members[MCG_MAX_MEMBERS]);
size_t mcg_default_members(const struct hca *hca, unsigned int port, bool unicast,
			   u32 members[MCG_MAX_MEMBERS]);
/* Leaves out the default entries for multicast, which mlx4 forgets. */
bool mcg_steers_frames_to(struct hca *hca, u32 qpn);
void mcg_qp_created(struct hca *hca, u32 qpn);
/* What INIT_HCA says to the table's entries and backing. */
enum status mcg_check_start(struct hca *hca, enum steering steering);
/* How many of the buckets that INIT_HCA asks for are used. */
unsigned int mcg_grant_buckets(const struct hca *hca, unsigned int log_buckets);

#endif
