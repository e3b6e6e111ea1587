/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sizes of work queue rings. User space works them out alike and sends no length. */
#ifndef HERMON_OBJ_GEOMETRY_H
#define HERMON_OBJ_GEOMETRY_H

#include <hermon/caps.h>
#include <hermon/hw/wqe.h>

struct hermon_geometry {
	/* Of the ring, within the QP's buffer. */
	u32 offset;
	/* Slots: a power of two, or 0 for no ring. */
	u16 wqes;
	/* How many of them may be posted at once. */
	u16 room;
	u8 shift;
	u8 sges;
};

/* What a kind of QP puts into a send WQE besides the gather list. */
enum hermon_send_layout {
	LAYOUT_RC,
	LAYOUT_UC,
	LAYOUT_UD,
	LAYOUT_UD_LSO,
	LAYOUT_MLX,
	LAYOUT_PROXY,
};

/* Slots that stay unused, because the adapter reads ahead into them. */
static inline u32 hermon_headroom(u32 shift)
{
	return (WQE_PREFETCH_BYTES >> shift) + 1;
}

static inline u32 hermon_max_requests(const struct hermon_caps *caps)
{
	return caps->qp_wqes - hermon_headroom(WQE_CHUNK_SHIFT);
}

static inline u32 hermon_max_inline_scatter(const struct hermon_caps *caps)
{
	return caps->sges * WQE_SEGMENT_BYTES;
}

static inline u32 hermon_geometry_bytes(const struct hermon_geometry *geometry)
{
	return geometry->wqes << geometry->shift;
}

/* Each returns false if the request is past the adapter's limits. */
bool hermon_geometry_send(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			  enum hermon_send_layout layout, u32 requests, u32 sges);
bool hermon_geometry_user_send(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			       u32 log_wqes, u32 shift);
bool hermon_geometry_recv(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			  u32 requests, u32 sges);
bool hermon_geometry_widen(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			   u32 bytes);
bool hermon_geometry_srq(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			 u32 requests, u32 sges);
u32 hermon_geometry_place(struct hermon_geometry *send, struct hermon_geometry *recv);

#endif
