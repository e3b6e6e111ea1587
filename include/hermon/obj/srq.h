/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A shared receive queue. */
#ifndef HERMON_OBJ_SRQ_H
#define HERMON_OBJ_SRQ_H

#include <hermon/hw/srq.h>
#include <hermon/obj/cq.h>
#include <hermon/obj/geometry.h>

struct hermon_srq {
	/* Public. The client sets the geometry. */
	struct hermon_source source;
	struct hermon_geometry geometry;

	/* Its limit event is still to come; its error event has come. */
	bool armed, broken;
};

struct hermon_srq_attr {
	u32 pd;
	const struct hermon_buf *buf;
	dma_addr_t db_dma;
	/* Only for XRC. */
	const struct hermon_cq *cq;
	u32 xrcd;
};

int hermon_srq_alloc(struct hermon_dev *hdev, struct hermon_srq *srq,
		     struct hermon_account *account, const struct hermon_source_ops *ops);
void hermon_srq_free(struct hermon_dev *hdev, struct hermon_srq *srq,
		     struct hermon_account *account);
/* Events may come before this returns. */
int hermon_srq_enable(struct hermon_dev *hdev, struct hermon_srq *srq,
		      const struct hermon_srq_attr *attr);
/* The command alone, for an SRQ of @function's. Unless it is for XRC, it has no domain or CQ yet. */
int hermon_srq_sw2hw(struct hermon_dev *hdev, struct hw_srqc *context, bool xrc, u32 function);
void hermon_srq_disable(struct hermon_dev *hdev, struct hermon_srq *srq);
/* Asks for one event when fewer than @limit WQEs are left; 0 disarms. */
int hermon_srq_arm(struct hermon_dev *hdev, struct hermon_srq *srq, u32 limit);
int hermon_srq_query_limit(struct hermon_dev *hdev, struct hermon_srq *srq, u32 *limit);
/* The client's handler calls this for each event. */
void hermon_srq_note_event(struct hermon_srq *srq, enum hermon_event_type type);
/* Raises the events that an EQ has lost. */
void hermon_srq_recheck(struct hermon_dev *hdev, struct hermon_srq *srq);

#endif
