// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Records the unit tests through hca.h: one script for each two adapters that a test makes. */
#include "record.h"

#define model __real_hca_api

struct unit {
	struct hca *hca;
	struct hca_host host;
	struct recording *recording;
	unsigned int number;	/* in the script */
	enum step_kind line_kind;
	GSList *vfs;		/* their opaque pointers */
};

static GSList *units;

/* The tests' other callbacks need their own opaque pointer, so it stays, and is the key here. */
static struct unit *unit_of(const void *hca_or_opaque)
{
	for (GSList *link = units; link; link = link->next) {
		struct unit *unit = link->data;

		if (unit->hca == hca_or_opaque || unit->host.opaque == hca_or_opaque ||
		    g_slist_find(unit->vfs, hca_or_opaque))
			return unit;
	}
	g_assert_not_reached();
}

static bool dma_read(void *opaque, u64 address, void *data, size_t length)
{
	const struct unit *unit = unit_of(opaque);

	return record_read(unit->recording, unit->line_kind, unit->host.dma_read, opaque, address,
			   data,
			   length);
}

static bool dma_write(void *opaque, u64 address, const void *data, size_t length)
{
	const struct unit *unit = unit_of(opaque);
	bool done = unit->host.dma_write(opaque, address, data, length);

	record_write(unit->recording, address, data, length, done);
	return done;
}

static void *vf_opaque(void *opaque, unsigned int function)
{
	struct unit *unit = unit_of(opaque);

	unit->vfs = g_slist_prepend(unit->vfs, unit->host.vf_opaque(opaque, function));
	return unit->vfs->data;
}

/* The call's step is complete when the variable goes out of scope. */
static void end_call(struct recording **recording)
{
	record_return(*recording);
}

static struct recording *begin_call(const struct unit *unit, struct step_header head,
				    const void *data)
{
	head.unit = unit->number;
	record_call(unit->recording, unit->host.now(unit->host.opaque), head, data);
	return unit->recording;
}

#define RECORD(key, data, ...)						\
	__attribute__((cleanup(end_call), unused)) struct recording *call =	\
		begin_call(unit_of(key), (struct step_header){ __VA_ARGS__ }, data)

static const struct unit *partner_of(const struct unit *unit)
{
	for (GSList *link = units; link; link = link->next)
		if (link->data != unit && ((struct unit *)link->data)->recording == unit->recording)
			return link->data;
	return NULL;
}

static void remember(struct unit *unit)
{
	const struct unit *last = units ? units->data : NULL;

	if (last && !partner_of(last)) {
		unit->recording = last->recording;
		unit->number = !last->number;
	} else {
		unit->recording = recording_new();
	}
	unit->line_kind = STEP_LINE;
	units = g_slist_prepend(units, unit);
}

static void forget(struct unit *unit)
{
	units = g_slist_remove(units, unit);
	if (!partner_of(unit))
		recording_finish(unit->recording);
	g_slist_free(unit->vfs);
	g_free(unit);
}

static struct hca *create(const struct hca_host *host, const char *options, char **error)
{
	struct unit *unit = g_new0(struct unit, 1);
	struct hca_host watched = *host;
	struct hca *hca;

	watched.dma_read = dma_read;
	watched.dma_write = dma_write;
	watched.vf_opaque = vf_opaque;
	unit->host = *host;
	remember(unit);
	begin_call(unit, (struct step_header){ STEP_CREATE, .length = strlen(options) }, options);
	hca = model.create(&watched, options, error);
	record_return(unit->recording);
	unit->hca = hca;
	if (!hca)
		forget(unit);
	return hca;
}

static void destroy(struct hca *hca)
{
	struct unit *unit = unit_of(hca);

	model.destroy(hca);
	forget(unit);
}

static void identity(const struct hca *hca, struct hca_pci_identity *identity)
{
	model.identity(hca, identity);
}

static void reset(struct hca *hca)
{
	RECORD(hca, NULL, STEP_RESET);

	model.reset(hca);
}

static u32 config_read(struct hca *hca, unsigned int offset, unsigned int size, u32 stored)
{
	RECORD(hca, &stored, STEP_CONFIG_READ, .address = offset, .length = size);

	return model.config_read(hca, offset, size, stored);
}

static bool config_write(struct hca *hca, unsigned int offset, unsigned int size, u32 value)
{
	u32 little = htole32(value);

	RECORD(hca, &little, STEP_CONFIG_WRITE, .address = offset, .length = size);
	return model.config_write(hca, offset, size, value);
}

static void bar_read(struct hca *hca, unsigned int bar, u64 offset, void *data, unsigned int size)
{
	const u64 nothing = 0;

	RECORD(hca, &nothing, STEP_BAR_READ, .argument = bar, .address = offset, .length = size);
	model.bar_read(hca, bar, offset, data, size);
}

static void bar_write(struct hca *hca, unsigned int bar, u64 offset, const void *data,
		      unsigned int size)
{
	bool doorbell = bar == HCA_BAR_UAR;

	RECORD(hca, data, doorbell ? STEP_DOORBELL : STEP_BAR_WRITE, .argument = bar,
	       .address = offset, .length = size);

	/* What is read from here on, also by timers, most likely serves this write. */
	unit_of(hca)->line_kind = doorbell ? STEP_RING_LINE : STEP_LINE;
	model.bar_write(hca, bar, offset, data, size);
}

static void timer(struct hca *hca)
{
	RECORD(hca, NULL, STEP_RUN);

	model.timer(hca);
}

static void receive(struct hca *hca, unsigned int port, const void *frame, size_t length)
{
	enum hca_frame first = *(const u8 *)frame;
	enum step_kind kind = first == HCA_FRAME_PACKET ? STEP_PACKET :
			      first == HCA_FRAME_ETHERNET ? STEP_ETHERNET : STEP_FRAME;
	size_t prefix = kind != STEP_FRAME;

	RECORD(hca, frame + prefix, kind, .argument = port, .length = length - prefix);

	if (prefix)
		unit_of(hca)->line_kind = STEP_RING_LINE;
	model.receive(hca, port, frame, length);
}

static bool control(struct hca *hca, const char *line, char **reply)
{
	RECORD(hca, line, STEP_CONTROL, .length = strlen(line));

	return model.control(hca, line, reply);
}

static const void *capture_header(size_t *length)
{
	return model.capture_header(length);
}

static u32 vf_config_read(struct hca *hca, unsigned int function, unsigned int offset,
			  unsigned int size, u32 stored)
{
	RECORD(hca, &stored, STEP_CONFIG_READ, .argument = function * FUNCTION_UNIT,
	       .address = offset, .length = size);

	return model.vf_config_read(hca, function, offset, size, stored);
}

static bool vf_config_write(struct hca *hca, unsigned int function, unsigned int offset,
			    unsigned int size, u32 value)
{
	u32 little = htole32(value);

	RECORD(hca, &little, STEP_CONFIG_WRITE, .argument = function * FUNCTION_UNIT,
	       .address = offset, .length = size);
	return model.vf_config_write(hca, function, offset, size, value);
}

static void vf_bar_read(struct hca *hca, unsigned int function, u64 offset, void *data,
			unsigned int size)
{
	const u64 nothing = 0;

	RECORD(hca, &nothing, STEP_BAR_READ, .argument = function * FUNCTION_UNIT,
	       .address = offset, .length = size);
	model.vf_bar_read(hca, function, offset, data, size);
}

static void vf_bar_write(struct hca *hca, unsigned int function, u64 offset, const void *data,
			 unsigned int size)
{
	RECORD(hca, data, STEP_DOORBELL, .argument = function * FUNCTION_UNIT, .address = offset,
	       .length = size);

	unit_of(hca)->line_kind = STEP_RING_LINE;
	model.vf_bar_write(hca, function, offset, data, size);
}

const struct hca_api __wrap_hca_api = {
	HCA_API_VERSION, create, destroy, identity, reset, config_read, config_write, bar_read,
	bar_write, timer, receive, control, capture_header, vf_config_read, vf_config_write,
	vf_bar_read, vf_bar_write,
};
