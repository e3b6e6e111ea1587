// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A cable that ends at one of QEMU's network back ends. A back end has frames and nothing below
 * them, so this is its MAC: it signals every link mode, and keeps the FCS and pause frames from it.
 */
#include "qemu/osdep.h"

#include "net/eth.h"
#include "net/net.h"
#include "qemu/timer.h"

#include "lab.h"

#define TYPE_MAC_CONTROL	0x8808

static NICState *nic;
static unsigned int cabled_port;
static QEMUTimer answer;

static void send_signal(void *unused)
{
	guint8 signal[1 + sizeof(guint32)];

	signal[0] = qemu_get_queue(nic)->link_down ? HCA_SIGNAL_OFF : HCA_SIGNAL_ALSO_ON;
	stl_be_p(signal + 1, UINT32_MAX);
	cable_deliver(BACKEND_SLOT, cabled_port, signal, sizeof(signal));
}

/* From a timer, because the model takes no call while it is in one. */
static void schedule_signal(NetClientState *unused)
{
	timer_mod_ns(&answer, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
}

static ssize_t receive(NetClientState *client, const uint8_t *data, size_t length)
{
	guint8 frame[HCA_MAX_FRAME];

	if (length < sizeof(frame)) {
		frame[0] = HCA_FRAME_BARE;
		memcpy(frame + 1, data, length);
		cable_deliver(BACKEND_SLOT, cabled_port, frame, 1 + length);
	}
	return length;
}

bool backend_has_port(unsigned int port)
{
	return nic && port == cabled_port;
}

void backend_transmit(const guint8 *frame, size_t length)
{
	const guint8 *data = frame + 1;

	if (*frame == HCA_SIGNAL_ON || *frame == HCA_SIGNAL_ASK)
		schedule_signal(NULL);
	if (*frame == HCA_FRAME_ETHERNET && length >= 1 + ETH_HLEN + HCA_FCS_BYTES &&
	    lduw_be_p(data + offsetof(struct eth_header, h_proto)) != TYPE_MAC_CONTROL)
		qemu_send_packet(qemu_get_queue(nic), data, length - 1 - HCA_FCS_BYTES);
}

void backend_connect(DeviceState *owner, NICConf *conf, unsigned int port)
{
	static NetClientInfo info = {
		.type = NET_CLIENT_DRIVER_NIC,
		.size = sizeof(NICState),
		.receive = receive,
		.link_status_changed = schedule_signal,
	};

	cabled_port = port;
	timer_init_ns(&answer, QEMU_CLOCK_VIRTUAL, send_signal, NULL);
	nic = qemu_new_nic(&info, conf, object_get_typename(OBJECT(owner)), owner->id,
			   &owner->mem_reentrancy_guard, NULL);
}
