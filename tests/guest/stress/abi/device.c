// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The verbs of contexts, domains and address handles. */
#include <fcntl.h>

#include "abi.h"

/* A card with these has the older version of the ABI. */
#define SMALL_CQE_BYTES 32

/* For a verb whose request has a part for the driver, now or in a later version. */
const char *judge_framing(struct call *call)
{
	if (call->driver_bytes < call->verb->driver_bytes)
		return "the request is too short";
	for (size_t at = call->verb->driver_bytes; at < call->driver_bytes; at++)
		if (call->driver.bytes[at])
			return "the request has unknown bytes at its end";
	return NULL;
}

const char *judge_number_fits(struct call *call)
{
	return call->driver_answer_bytes < sizeof(uint32_t) ? "the answer does not fit" : NULL;
}

static const char *judge_context(struct call *call)
{
	size_t needed = cqe_bytes > SMALL_CQE_BYTES ? sizeof(struct mlx4_ib_alloc_ucontext_resp) :
						      sizeof(struct mlx4_ib_alloc_ucontext_resp_v3);

	return call->driver_answer_bytes < needed ? "the answer does not fit" : NULL;
}

static void build_query_port(struct call *call)
{
	call->core.query_port.port_num = device.port;
}

static const char *judge_query_port(struct call *call)
{
	unsigned int port = call->core.query_port.port_num;

	return port && port <= device.device.orig_attr.phys_port_cnt ? NULL : "no such port exists";
}

static void build_xrcd(struct call *call)
{
	call->core.xrcd.fd = -1;
	call->core.xrcd.oflags = O_CREAT;
}

static void build_ah(struct call *call)
{
	call->core.ah.pd_handle = any_object(PD)->handle;
	call->core.ah.attr.port_num = device.port;
}

static const struct field port_fields[] = { FIELD(core.query_port.port_num), {} };

static const struct mlx4_uverbs_ex_query_device_resp ethernet_caps = {
	.rss_caps = { MLX4_IB_RX_HASH_INNER | UINT8_MAX, MLX4_IB_RX_HASH_FUNC_TOEPLITZ },
	.tso_caps = { 0xffffff, 1 << IBV_QPT_RAW_PACKET },
};

const struct verb device_verbs[] = {
	{
		"get_context", PLAIN(GET_CONTEXT), SIZES(get_context, get_context_resp),
		.driver_answer_bytes = sizeof(struct mlx4_ib_alloc_ucontext_resp),
		.meaningful_bytes = sizeof(struct mlx4_ib_alloc_ucontext_resp),
		.makes = CONTEXT, .judge = judge_context,
	}, {
		"query_device", EXTENDED(QUERY_DEVICE),
		SIZES(ex_query_device, ex_query_device_resp),
		.driver_answer_bytes = sizeof(struct mlx4_uverbs_ex_query_device_resp),
		.meaningful_bytes = offsetof(struct mlx4_uverbs_ex_query_device_resp, reserved),
		.later_bits = &ethernet_caps, .judge = judge_framing,
	}, {
		"query_port", PLAIN(QUERY_PORT), SIZES(query_port, query_port_resp),
		.build = build_query_port, .judge = judge_query_port, .fields = port_fields,
	}, {
		"alloc_pd", PLAIN(ALLOC_PD), SIZES(alloc_pd, alloc_pd_resp), ANSWERS_A_NUMBER,
		.makes = PD, .judge = judge_number_fits,
	}, {
		"open_xrcd", PLAIN(OPEN_XRCD), SIZES(open_xrcd, open_xrcd_resp),
		.makes = XRCD, .build = build_xrcd,
	}, {
		"create_ah", PLAIN(CREATE_AH), SIZES(create_ah, create_ah_resp),
		.forbidden = true, .build = build_ah,
	},
	{}
};
