/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The control plane's side of transport/, and the multicast table that it consults. */
#ifndef MODEL_DATAPLANE_H
#define MODEL_DATAPLANE_H

#include "model.h"
#include "transport/transport.h"

/* At INIT_HCA. */
bool dataplane_open(struct hca *hca);
/* NULL unless the adapter is open and alive. */
struct transport *dataplane(const struct hca *hca);
const struct transport_stats *dataplane_stats(const struct hca *hca);
/* Works on a failed adapter too. */
void dataplane_visit_memory(struct hca *hca, address_visitor visit);
/* Does at once the work that a doorbell has made. */
void dataplane_run(struct hca *hca);

/* mcg.c */

/* Walks the table in ICM. Stores the group's member words and returns how many. */
size_t mcg_lookup(struct hca *hca, const u8 *gid, u32 members[TRANSPORT_MAX_MEMBERS]);
void mcg_qp_created(struct hca *hca, u32 qpn);
/* What INIT_HCA says to the table's entries and backing. */
enum status mcg_check_start(struct hca *hca);
/* How many of the buckets that INIT_HCA asks for are used. */
unsigned int mcg_grant_buckets(const struct hca *hca, unsigned int log_buckets);

#endif
