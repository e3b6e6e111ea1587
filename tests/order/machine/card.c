// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The model in its slot, with a loopback plug in each port. Whatever it objects to is a fault. */
#include <stdlib.h>

#include "hca.h"
#include "private.h"

#define CONFIG_BYTES	4096
#define ETHERNET_PORT	2
#define ETHERTYPE_AT	12
#define ETHERTYPE_ROCE	0x8915
/* The model pauses for so long between bursts of work. */
#define PAUSE		US

struct frame {
	unsigned int port;
	size_t bytes;
	uint8_t data[];
};

static struct hca *hca;
static uint8_t config[SIDES][CONFIG_BYTES];
static uint64_t deadline = NEVER, vectors_fired[SIDES];
static bool intx_raised;
static GQueue on_cable, sent;

/* A side has its function's number. */
static void *opaque_of(void *unused, unsigned int function)
{
	expect(function < SIDES);
	return GUINT_TO_POINTER(function);
}

static uint32_t config_peek(void *side, unsigned int offset, unsigned int bytes)
{
	uint32_t value = 0;

	memcpy(&value, config[GPOINTER_TO_UINT(side)] + offset, bytes);
	return value;
}

static void config_poke(void *side, unsigned int offset, unsigned int bytes, uint32_t value)
{
	memcpy(config[GPOINTER_TO_UINT(side)] + offset, &value, bytes);
}

static void config_reset(void *unused)
{
	/* The extended capabilities outlast it. */
	memset(config[HOST], 0, HCA_CAP_ARI);
	config_poke(NULL, 0, sizeof(uint16_t), HCA_PCI_VENDOR);
}

static void msix(void *side, unsigned int vector)
{
	expect(vector < 8 * sizeof(*vectors_fired));
	vectors_fired[GPOINTER_TO_UINT(side)] |= 1UL << vector;
}

static void intx(void *unused, bool asserted)
{
	intx_raised = asserted;
}

static uint64_t now(void *unused)
{
	return machine_now();
}

static void set_timer(void *unused, uint64_t when)
{
	deadline = when;
}

/* Ordinary Ethernet frames are kept for the scenario. All else comes back. */
static void transmit(void *unused, unsigned int port, const void *data, size_t bytes)
{
	struct frame *frame = g_malloc(sizeof(*frame) + bytes);
	const uint8_t *type = frame->data + 1 + ETHERTYPE_AT;
	bool kept;

	*frame = (struct frame){ port, bytes };
	memcpy(frame->data, data, bytes);
	kept = *frame->data == HCA_FRAME_ETHERNET && (type[0] << 8 | type[1]) != ETHERTYPE_ROCE;
	g_queue_push_tail(kept ? &sent : &on_cable, frame);
}

static void violation(void *unused, const char *rule, const char *detail)
{
	fault("the model reports %s: %s", rule, detail);
}

static void trace(void *unused, const char *line)
{
	const char *request = strstr(line, " work ");

	if (request)
		judge_request(request + 1);
}

void card_plug(const char *options)
{
	static const struct hca_host host = {
		.dma_read = dma_read, .dma_write = dma_write, .config_peek = config_peek,
		.config_poke = config_poke, .config_reset = config_reset, .msix = msix,
		.intx = intx, .now = now, .set_timer = set_timer, .transmit = transmit,
		.violation = violation, .trace = trace, .vf_opaque = opaque_of,
	};
	char *error;

	config_reset(NULL);
	hca = hca_api.create(&host, options, &error);
	if (!hca)
		fault("%s", error);
}

struct card_facts card_facts(void)
{
	struct hca_pci_identity identity;
	bool guest = this_side() == GUEST;

	hca_api.identity(hca, &identity);
	return (struct card_facts){
		HCA_PCI_VENDOR, guest ? identity.vf_device : identity.device,
		guest ? identity.vf_msix_vectors : identity.msix_vectors,
		HCA_CAP_EXPRESS, HCA_CAP_MSIX, HCA_CAP_SRIOV,
		.bar_bytes[HCA_BAR_DCS] = guest ? 0 : identity.dcs_bytes,
		.bar_bytes[HCA_BAR_UAR] = identity.uar_bytes,
	};
}

unsigned long card_control(const char *format, ...)
{
	g_autofree char *line = NULL, *reply = NULL;
	va_list arguments;

	va_start(arguments, format);
	line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (!hca_api.control(hca, line, &reply))
		fault("%s: %s", line, reply);
	return strtoul(reply, NULL, 0);
}

void card_run(void)
{
	while (on_cable.length || deadline <= machine_now() + PAUSE) {
		g_autofree struct frame *frame = g_queue_pop_head(&on_cable);

		if (frame) {
			hca_api.receive(hca, frame->port, frame->data, frame->bytes);
			continue;
		}
		machine_advance(deadline);
		deadline = NEVER;
		hca_api.timer(hca);
	}
}

void card_catch_up(void)
{
	card_run();
	while (bus_deliver())
		;
}

uint64_t card_deadline(void)
{
	return on_cable.length ? 0 : deadline;
}

/* The line is taken once, and again only after the adapter has heard from the handler. */
int card_take_interrupt(void)
{
	static unsigned long writes_at_intx = NEVER;
	uint64_t *fired = &vectors_fired[this_side()];
	int vector = __builtin_ffsl(*fired) - 1;

	*fired &= *fired - 1;
	if (!intx_raised || this_side() == GUEST || writes_at_intx == io_writes())
		return vector;
	writes_at_intx = io_writes();
	return 0;
}

void card_receive(const void *data, size_t bytes)
{
	g_autofree uint8_t *frame = g_malloc(1 + bytes);

	*frame = HCA_FRAME_BARE;
	memcpy(frame + 1, data, bytes);
	hca_api.receive(hca, ETHERNET_PORT, frame, 1 + bytes);
	card_run();
}

const void *card_take_frame(size_t *bytes)
{
	const struct frame *frame = g_queue_pop_head(&sent);

	if (!frame)
		return NULL;
	*bytes = frame->bytes - 1 - HCA_FCS_BYTES;
	return frame->data + 1;
}

void card_bar_read(unsigned int bar, uint64_t offset, void *data, unsigned int bytes)
{
	if (this_side() == HOST)
		hca_api.bar_read(hca, bar, offset, data, bytes);
	else
		hca_api.vf_bar_read(hca, this_side(), offset, data, bytes);
}

void card_bar_write(enum side side, unsigned int bar, uint64_t offset, const void *data,
		    unsigned int bytes)
{
	if (side == HOST)
		hca_api.bar_write(hca, bar, offset, data, bytes);
	else
		hca_api.vf_bar_write(hca, side, offset, data, bytes);
}

uint32_t card_config_read(unsigned int offset, unsigned int bytes)
{
	enum side side = this_side();
	uint32_t stored = config_peek(GUINT_TO_POINTER(side), offset, bytes);

	return side == HOST ? hca_api.config_read(hca, offset, bytes, stored) :
			      hca_api.vf_config_read(hca, side, offset, bytes, stored);
}

void card_config_write(unsigned int offset, unsigned int bytes, uint32_t value)
{
	enum side side = this_side();

	if (side == HOST ? hca_api.config_write(hca, offset, bytes, value) :
			   hca_api.vf_config_write(hca, side, offset, bytes, value))
		config_poke(GUINT_TO_POINTER(side), offset, bytes, value);
}
