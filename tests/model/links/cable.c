// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * One end of a cable. A frame is a packet, or says whether the sender's
 * transmitter is on. The link is up while both are.
 */
#include "port.h"

#define TRAINING_TIME	(10 * MSEC)
#define PPM_PER_PERCENT	10000

enum frame {
	FRAME_PACKET = HCA_FRAME_PACKET,
	FRAME_OFF,
	FRAME_ON,	/* asks for an answer, since the peer's own news may have been lost */
	FRAME_ALSO_ON,
	FRAME_RESTART,	/* the sender's logical state has passed through Down */
};

struct cable {
	unsigned int port;
	bool wanted, cut;
	bool on, peer_on;
	struct timer training, answer;
	u64 tx_bytes, rx_bytes;
};

struct cables {
	struct cable end[HCA_MAX_PORTS];
};

static void announce(struct hca *hca, const struct cable *cable, u8 frame)
{
	hca->host.transmit(hca->host.opaque, cable->port, &frame, sizeof(frame));
}

static void update_link(struct hca *hca, const struct cable *cable)
{
	port_link_changed(hca, port_of(hca, cable->port), cable->on && cable->peer_on);
}

static void trained(struct hca *hca, struct timer *timer)
{
	struct cable *cable = container_of(timer, struct cable, training);

	cable->on = true;
	cable->peer_on = false;
	announce(hca, cable, FRAME_ON);
}

static void answer(struct hca *hca, struct timer *timer)
{
	announce(hca, container_of(timer, struct cable, answer), FRAME_ALSO_ON);
}

static void go_dark(struct hca *hca, struct cable *cable)
{
	timer_stop(&cable->training);
	timer_stop(&cable->answer);
	if (!cable->on)
		return;
	cable->on = false;
	announce(hca, cable, FRAME_OFF);
	update_link(hca, cable);
}

static void update_signal(struct hca *hca, struct cable *cable)
{
	if (!cable->wanted || cable->cut)
		go_dark(hca, cable);
	else if (!cable->on && !timer_pending(&cable->training))
		timer_start(hca, &cable->training, TRAINING_TIME, trained);
}

void cable_signal(struct hca *hca, unsigned int port, bool on)
{
	hca->cables->end[port - 1].wanted = on;
	update_signal(hca, &hca->cables->end[port - 1]);
}

void cable_retrain(struct hca *hca, unsigned int port)
{
	go_dark(hca, &hca->cables->end[port - 1]);
	update_signal(hca, &hca->cables->end[port - 1]);
}

void cable_restart_peer(struct hca *hca, unsigned int port)
{
	if (hca->cables->end[port - 1].on)
		announce(hca, &hca->cables->end[port - 1], FRAME_RESTART);
}

void cable_transmit(struct hca *hca, unsigned int port, const u8 *packet, size_t length)
{
	struct cable *cable = &hca->cables->end[port - 1];
	u8 frame[1 + MAX_PACKET];

	if (!cable->on || !hca_alive(hca) || length > MAX_PACKET)
		return;
	if (hca->host.capture)
		capture_packet(hca, packet, length);
	cable->tx_bytes += length;
	frame[0] = FRAME_PACKET;
	memcpy(frame + 1, packet, length);
	hca->host.transmit(hca->host.opaque, port, frame, 1 + length);
}

void cable_receive(struct hca *hca, unsigned int port, const u8 *frame, size_t length)
{
	struct cable *cable;

	if (!hca_port(hca, port) || !length)
		return;
	cable = &hca->cables->end[port - 1];
	if (!cable->on)
		return;
	if (*frame == FRAME_RESTART) {
		port_restart(hca, hca_port(hca, port));
	} else if (*frame != FRAME_PACKET) {
		cable->peer_on = *frame != FRAME_OFF;
		if (*frame == FRAME_ON)
			timer_start(hca, &cable->answer, 0, answer);
		update_link(hca, cable);
	} else if (cable->peer_on && hca_running(hca)) {
		cable->rx_bytes += length - 1;
		port_of(hca, port)->type->receive(hca, port_of(hca, port), frame + 1, length - 1);
	}
}

static bool set_loss(struct port *port, const char *text, GString *reply)
{
	char *end;
	double percent = g_ascii_strtod(text, &end);

	if (end == text || *end || !(percent >= 0 && percent <= 100)) {
		g_string_printf(reply, "'%s' is not a percentage", text);
		return false;
	}
	port->loss_ppm = percent * PPM_PER_PERCENT;
	return true;
}

static bool handle_cable(struct hca *hca, char **argv, GString *reply)
{
	u64 port;

	if (!control_number(argv[0], 1, hca->card.ports, &port, reply))
		return false;
	if (!strcmp(argv[1], "loss") && argv[2])
		return set_loss(hca_port(hca, port), argv[2], reply);
	if (argv[2] || (strcmp(argv[1], "cut") && strcmp(argv[1], "plug"))) {
		g_string_assign(reply, "a cable takes cut, plug, or loss PERCENT");
		return false;
	}
	hca->cables->end[port - 1].cut = !strcmp(argv[1], "cut");
	update_signal(hca, &hca->cables->end[port - 1]);
	return true;
}

static const struct control controls[] = {
	{ "cable", "PORT cut|plug|loss PERCENT", "at this end; loss hits outgoing packets", 2, 3,
	  handle_cable },
};

static void create(struct hca *hca)
{
	hca->cables = g_new0(struct cables, 1);
	controls_register(hca, controls, ARRAY_SIZE(controls));
	for (unsigned int port = 1; port <= HCA_MAX_PORTS; port++) {
		struct port_counters *totals = &port_of(hca, port)->counters;
		struct cable *cable = &hca->cables->end[port - 1];

		cable->port = port;
		counter_expose(hca, &cable->tx_bytes, "port%u.tx_bytes", port);
		counter_expose(hca, &cable->rx_bytes, "port%u.rx_bytes", port);
		counter_expose(hca, &totals->xmit_packets, "port%u.tx_packets", port);
		counter_expose(hca, &totals->rcv_packets, "port%u.rx_packets", port);
	}
}

static void unplug(struct hca *hca)
{
	for (unsigned int port = 1; port <= HCA_MAX_PORTS; port++)
		cable_signal(hca, port, false);
}

static void destroy(struct hca *hca)
{
	unplug(hca);
	g_free(hca->cables);
}

const struct part cable_part = { .create = create, .close = unplug, .destroy = destroy };
