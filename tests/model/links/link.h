/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Packets between QPs and a port's cable. What depends on the kind of link is in its type. */
#ifndef MODEL_LINK_H
#define MODEL_LINK_H

#include "packet.h"
#include "queues/layout.h"

struct hca;
struct port;
struct qp;
struct send_wqe;

struct link_type {
	/* Fills in the link's addresses and the source GID, from a path or an address vector. */
	void (*address)(const struct qp *qp, struct packet *p, const u8 *path, unsigned int sl);
	/* Sends a packet to the cable, to the port itself, or both. */
	void (*send)(struct qp *qp, const struct packet *p);
	/* Sends packet @index of a WQE of the MLX service, whose headers software has built. */
	enum cqe_syndrome (*send_mlx)(struct qp *qp, const struct send_wqe *wqe, u32 index);
	/* What came from the cable, with its checksums. Receiving never sends. */
	void (*receive)(struct hca *hca, struct port *port, const u8 *wire, size_t len);
	/* Whether the sender is the far end of @path. */
	bool (*is_from)(const struct qp *qp, const struct packet *p, const u8 *path);
	/* Puts a datagram's link addresses and checksum results into its CQE. */
	void (*fill_cqe)(const struct qp *qp, const struct packet *p, u8 *cqe);
};

/* link.c */

/* Fills in the headers from a path or an address vector; p->port is set already. */
void link_address(struct qp *qp, struct packet *p, const u8 *path, unsigned int sl);
void link_send(struct qp *qp, const struct packet *p);
void link_send_connected(struct qp *qp, struct packet *p);
/* Hands a packet that the port has accepted to its QP. */
void link_deliver(struct hca *hca, const struct packet *p);
/* Whether the cable loses the next outgoing packet. */
bool link_loses(struct hca *hca, const struct port *port);
bool link_pkeys_match(u16 a, u16 b);

/* infiniband.c */

extern const struct link_type infiniband_link;

/* Puts a MAD from firmware on the port's QP0, with source LID 0. */
void infiniband_deliver_trap(struct hca *hca, int port, const u8 *mad);
/* Sends a MAD from firmware to the QP0 of another port. */
void infiniband_send_smp(struct hca *hca, int port, u16 lid, const u8 *mad);

#endif
