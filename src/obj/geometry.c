// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ring geometry. Pure arithmetic, so it is also tested on the host. */

#include <linux/log2.h>
#include <linux/minmax.h>
#include <hermon/obj/geometry.h>

#define CONTROL		sizeof(struct hw_wqe_control)
#define REMOTE		sizeof(struct hw_wqe_remote)
#define DATAGRAM	sizeof(struct hw_wqe_datagram)
#define POINTER		sizeof(struct hw_wqe_pointer)
/* The longest are RoCE v2's with a tag and IPv6, inline across two chunks; then the ICRC. */
#define MLX_HEADERS	112

static const struct {
	u16 before_data;
	u16 least;
} layouts[] = {
	/* The longest RC request without a gather list is masked compare and swap. */
	[LAYOUT_RC]	= { CONTROL + REMOTE,
			    CONTROL + REMOTE + 2 * sizeof(struct hw_wqe_atomic) + POINTER },
	[LAYOUT_UC]	= { CONTROL + REMOTE, WQE_CHUNK_BYTES },
	[LAYOUT_UD]	= { CONTROL + DATAGRAM, CONTROL + DATAGRAM + POINTER },
	[LAYOUT_UD_LSO]	= { CONTROL + DATAGRAM + WQE_MAX_LSO_BYTES },
	[LAYOUT_MLX]	= { CONTROL + MLX_HEADERS },
	/* The MAD's real destination is inline, and fills a chunk. */
	[LAYOUT_PROXY]	= { CONTROL + DATAGRAM + WQE_CHUNK_BYTES },
};

bool hermon_geometry_send(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			  enum hermon_send_layout layout, u32 requests, u32 sges)
{
	u32 before_data = layouts[layout].before_data;
	u32 bytes, usable;

	if (requests > hermon_max_requests(caps) || sges > caps->sges)
		return false;
	bytes = max_t(u32, before_data + sges * POINTER, layouts[layout].least);
	if (bytes > caps->send_wqe_bytes)
		return false;

	geometry->shift = order_base_2(bytes);
	geometry->wqes = roundup_pow_of_two(max(requests, 1U) + hermon_headroom(geometry->shift));
	geometry->room = min(geometry->wqes - hermon_headroom(geometry->shift),
			     hermon_max_requests(caps));
	usable = min(1U << geometry->shift, caps->send_wqe_bytes);
	geometry->sges = min_t(u32, (usable - before_data) / POINTER, caps->sges);
	return true;
}

bool hermon_geometry_user_send(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			       u32 log_wqes, u32 shift)
{
	if (shift < WQE_CHUNK_SHIFT || shift > WQE_MAX_SHIFT ||
	    log_wqes > (u32)ilog2(caps->qp_wqes))
		return false;
	*geometry = (struct hermon_geometry){ .wqes = 1U << log_wqes, .shift = shift };
	return true;
}

bool hermon_geometry_recv(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			  u32 requests, u32 sges)
{
	if (requests > hermon_max_requests(caps) || sges > caps->sges)
		return false;
	geometry->wqes = roundup_pow_of_two(max(requests, 1U));
	geometry->room = geometry->wqes;
	geometry->sges = roundup_pow_of_two(max(sges, 1U));
	geometry->shift = ilog2(geometry->sges) + WQE_SEGMENT_SHIFT;
	return true;
}

/* Makes room in each receive WQE for a message of so many @bytes, if that is not 0. */
bool hermon_geometry_widen(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			   u32 bytes)
{
	if (bytes && (!geometry->wqes || bytes > hermon_max_inline_scatter(caps)))
		return false;
	geometry->shift = max_t(u32, geometry->shift, order_base_2(bytes));
	return true;
}

/* One WQE always stays on the free list, and each starts with a link. */
bool hermon_geometry_srq(struct hermon_geometry *geometry, const struct hermon_caps *caps,
			 u32 requests, u32 sges)
{
	if (requests >= caps->srq_wqes || sges >= caps->sges)
		return false;
	geometry->wqes = roundup_pow_of_two(requests + 1);
	geometry->room = geometry->wqes - 1;
	geometry->sges = sges;
	geometry->shift = order_base_2(max(sges, 1U) + 1) + WQE_SEGMENT_SHIFT;
	geometry->offset = 0;
	return true;
}

/* Places a QP's rings, the larger stride first, and returns the size of their buffer. */
u32 hermon_geometry_place(struct hermon_geometry *send, struct hermon_geometry *recv)
{
	bool recv_first = recv->shift > send->shift;

	send->offset = recv_first ? hermon_geometry_bytes(recv) : 0;
	recv->offset = recv_first ? 0 : hermon_geometry_bytes(send);
	return hermon_geometry_bytes(send) + hermon_geometry_bytes(recv);
}
