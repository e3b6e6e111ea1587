/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* RoCE between the rigs of net.h. */
#ifndef MODEL_UNIT_ROCE_H
#define MODEL_UNIT_ROCE_H

#include "net.h"

#define ROCE_PORT	4791

/* Each rig has its three GIDs at these indexes. */
enum version { V1, V2_IPV6, V2_IPV4, VERSIONS };

/* Port 1 of each rig has both versions and pause on, and VLAN 100 at index 2. */
void roce_rigs(enum steering steering);
u64 mac_of(const struct rig *rig);
void put_gid(u8 *at, const struct rig *rig, enum version version);
/* Leaves the port only its first @count GIDs. */
void set_gids(struct rig *rig, unsigned int port, enum version count);

struct qp *prepare_roce(struct rig *rig, enum qp_service service);
void connect_to(struct qp *qp, const struct qp *peer, enum version version);
/* RC, from a to @other. */
struct pair prepare_roce_pair(struct rig *other, enum version version);
/* Whether an RDMA write completes at once, with its data in place. */
bool writes(struct pair p, u32 bytes);

#endif
