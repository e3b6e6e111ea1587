// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The machine around the adapters, and the test runner. */
#include <stdlib.h>
#include <sys/mman.h>

#include "rig.h"

#define MEMORY_BASE	BIT(36)
#define MEMORY_BYTES	BIT(29)

static GArray *tests;
static GPtrArray *rigs;
static GHashTable *revoked;
static GHashTable *page_owners;	/* of those that are a virtual function's */
static unsigned int allocating_for;
static u8 *memory;
static u64 allocated, clock_now;
static char *last_reply;

u64 rig_alloc(size_t bytes)
{
	u64 size = MAX(BIT(g_bit_storage(bytes - 1)), PAGE);
	u64 offset = (allocated + size - 1) / size * size;

	allocated = offset + size;
	assert_true(allocated <= MEMORY_BYTES);
	for (u64 at = MEMORY_BASE + offset; allocating_for && size; at += PAGE, size -= PAGE)
		g_hash_table_insert(page_owners, GSIZE_TO_POINTER(at / PAGE),
				    GSIZE_TO_POINTER(allocating_for));
	return MEMORY_BASE + offset;
}

u8 *rig_memory(u64 address)
{
	assert_true(address - MEMORY_BASE < allocated);
	return memory + (address - MEMORY_BASE);
}

void rig_revoke(u64 address)
{
	g_hash_table_add(revoked, GSIZE_TO_POINTER(address / PAGE));
}

void rig_act_as(struct rig *rig, unsigned int function)
{
	rig->acting = function;
	allocating_for = function;
}

static bool reachable(const struct rig *rig, u64 address, size_t length)
{
	const void *page = GSIZE_TO_POINTER(address / PAGE);

	return address - MEMORY_BASE < allocated && address - MEMORY_BASE + length <= allocated &&
	       !g_hash_table_contains(revoked, page) &&
	       GPOINTER_TO_SIZE(g_hash_table_lookup(page_owners, page)) == rig->function;
}

static bool dma_read(void *rig, u64 address, void *data, size_t length)
{
	return reachable(rig, address, length) && memcpy(data, rig_memory(address), length);
}

static bool dma_write(void *opaque, u64 address, const void *data, size_t length)
{
	struct rig *rig = opaque;

	rig->last_dma.address = address;
	rig->last_dma.length = length;
	if (length == 1)
		rig->last_write = address;
	if (address == rig->outbox)
		rig->out_bytes = length;
	return reachable(rig, address, length) && memcpy(rig_memory(address), data, length);
}

static u32 config_peek(void *opaque, unsigned int offset, unsigned int size)
{
	u32 value = 0;

	memcpy(&value, ((struct rig *)opaque)->config + offset, size);
	return le32toh(value);
}

static void config_poke(void *opaque, unsigned int offset, unsigned int size, u32 value)
{
	u32 little = htole32(value);

	memcpy(((struct rig *)opaque)->config + offset, &little, size);
}

static void config_reset(void *opaque)
{
	struct rig *rig = opaque;

	/* That leaves the SR-IOV capability. */
	memset(rig->config, 0, HCA_CAP_SRIOV);
	rig->config[0] = HCA_PCI_VENDOR & 0xff;
	rig->config[1] = HCA_PCI_VENDOR >> 8;
}

static void msix(void *opaque, unsigned int vector)
{
	((struct rig *)opaque)->msix[vector]++;
}

static void intx(void *opaque, bool asserted)
{
	((struct rig *)opaque)->intx = asserted;
}

static u64 now(void *opaque)
{
	return clock_now;
}

static void set_timer(void *opaque, u64 deadline)
{
	((struct rig *)opaque)->deadline = deadline;
}

/* Returns whether the cable carries it. */
static bool note_packet(struct rig *rig, unsigned int port, const u8 *wire, size_t length)
{
	struct packet packet;

	assert_true(packet_decode(&packet, wire, length - VCRC_SIZE));
	if (rig->sent < ARRAY_SIZE(rig->opcodes))
		rig->opcodes[rig->sent] = packet.opcode;
	memcpy(rig->last_packet, wire, length);
	rig->last_len = length;
	return ++rig->sent != rig->lose && !rig->cut[port - 1];
}

static void transmit(void *opaque, unsigned int port, const void *frame, size_t length)
{
	struct rig *rig = opaque;
	const u8 *kind = frame;

	if (*kind == HCA_FRAME_PACKET && !note_packet(rig, port, kind + 1, length - 1))
		return;
	if (*kind == HCA_FRAME_ETHERNET) {
		g_ptr_array_add(rig->frames,
				g_byte_array_append(g_byte_array_new(), kind + 1, length - 1));
		if (rig->cut[port - 1])
			return;
	}
	if (rig->peer && rig->peer->hca)
		hca_api.receive(rig->peer->hca, port, frame, length);
}

static void violation(void *opaque, const char *rule, const char *detail)
{
	g_ptr_array_add(((struct rig *)opaque)->violations, g_strjoin(": ", rule, detail, NULL));
}

static void trace(void *opaque, const char *line)
{
	g_string_append_printf(((struct rig *)opaque)->trace, "%s\n", line);
}

static void capture(void *opaque, const void *record, size_t length)
{
	g_byte_array_append(g_byte_array_set_size(((struct rig *)opaque)->capture, 0), record,
			    length);
}

struct rig *rig_vf(struct rig *rig, unsigned int function)
{
	if (!rig->vfs[function]) {
		rig->vfs[function] = g_new0(struct rig, 1);
		rig->vfs[function]->function = function;
	}
	return rig->vfs[function];
}

static void *vf_opaque(void *rig, unsigned int function)
{
	return rig_vf(rig, function);
}

static struct hca *plug(struct rig *rig, const char *options)
{
	g_autofree char *all = g_strdup_printf("index=%u,spurious-interrupts=0,%s", rig->index,
					       options);
	const struct hca_host host = {
		rig, dma_read, dma_write, config_peek, config_poke, config_reset, msix, intx, now,
		set_timer, transmit, violation, trace, capture, vf_opaque,
	};

	g_clear_pointer(&rig->hca, hca_api.destroy);
	memset(rig->config, 0, sizeof(rig->config));
	config_reset(rig);
	g_clear_pointer(&last_reply, free);
	rig->hca = hca_api.create(&host, all, &last_reply);
	return rig->hca;
}

static struct rig *empty_rig(void)
{
	struct rig *rig = g_new0(struct rig, 1);

	rig->index = rigs->len;
	g_ptr_array_add(rigs, rig);
	rig->deadline = HCA_NEVER;
	rig->violations = g_ptr_array_new_with_free_func(g_free);
	rig->trace = g_string_new(NULL);
	rig->capture = g_byte_array_new();
	rig->frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	rig->inbox = rig_alloc(PAGE);
	rig->outbox = rig_alloc(PAGE);
	return rig;
}

void rig_replace(struct rig *rig, const char *options)
{
	if (!plug(rig, options))
		fail_msg("%s", last_reply);
}

struct rig *rig_new(const char *options)
{
	struct rig *rig = empty_rig();

	rig_replace(rig, options);
	return rig;
}

const char *rig_refusal(const char *options)
{
	assert_null(plug(empty_rig(), options));
	return last_reply;
}

void rig_cable(struct rig *a, struct rig *b)
{
	a->peer = b;
	b->peer = a;
}

u64 rig_now(void)
{
	return clock_now;
}

static struct rig *next_due(u64 end)
{
	struct rig *due = NULL;

	for (unsigned int i = 0; i < rigs->len; i++) {
		struct rig *rig = rigs->pdata[i];

		if (rig->deadline <= end && (!due || rig->deadline < due->deadline))
			due = rig;
	}
	return due;
}

void rig_run(u64 nanoseconds)
{
	u64 end = clock_now + nanoseconds;

	for (struct rig *rig = next_due(end); rig; rig = next_due(end)) {
		clock_now = MAX(clock_now, rig->deadline);
		rig->deadline = HCA_NEVER;
		hca_api.timer(rig->hca);
	}
	clock_now = end;
}

void rig_skip(u64 nanoseconds)
{
	clock_now += nanoseconds;
}

u32 rig_read32(struct rig *rig, unsigned int bar, u64 offset)
{
	u8 data[4];

	hca_api.bar_read(rig->hca, bar, offset, data, sizeof(data));
	return load32(data);
}

void rig_write32(struct rig *rig, unsigned int bar, u64 offset, u32 value)
{
	u8 data[4];

	store32(data, value);
	hca_api.bar_write(rig->hca, bar, offset, data, sizeof(data));
}

u32 rig_config_read(struct rig *rig, unsigned int offset, unsigned int size)
{
	return hca_api.config_read(rig->hca, offset, size, config_peek(rig, offset, size));
}

void rig_config_write(struct rig *rig, unsigned int offset, unsigned int size, u32 value)
{
	if (hca_api.config_write(rig->hca, offset, size, value))
		config_poke(rig, offset, size, value);
}

const char *rig_control(struct rig *rig, const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list arguments;

	va_start(arguments, format);
	line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	free(last_reply);
	if (!hca_api.control(rig->hca, line, &last_reply))
		fail_msg("%s: %s", line, last_reply);
	return last_reply;
}

const char *rig_control_refused(struct rig *rig, const char *line)
{
	free(last_reply);
	assert_false(hca_api.control(rig->hca, line, &last_reply));
	return last_reply;
}

u64 rig_counter(struct rig *rig, const char *name)
{
	return g_ascii_strtoull(rig_control(rig, "get %s", name), NULL, 10);
}

bool rig_forget(struct rig *rig, const char *rule)
{
	g_autofree char *prefix = g_strconcat(rule, ":", NULL);
	unsigned int before = rig->violations->len;

	for (unsigned int i = before; i--;)
		if (g_str_has_prefix(rig->violations->pdata[i], prefix))
			g_ptr_array_remove_index(rig->violations, i);
	return rig->violations->len < before;
}

void rig_expect(struct rig *rig, const char *rule)
{
	if (!rig_forget(rig, rule))
		fail_msg("%s was not reported", rule);
}

static int set_up(void **state)
{
	memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	rigs = g_ptr_array_new_with_free_func(g_free);
	revoked = g_hash_table_new(NULL, NULL);
	page_owners = g_hash_table_new(NULL, NULL);
	allocating_for = 0;
	allocated = 0;
	clock_now = 0;
	return memory == MAP_FAILED;
}

static int tear_down(void **state)
{
	int unexpected = 0;

	for (unsigned int i = 0; i < rigs->len; i++) {
		struct rig *rig = rigs->pdata[i];

		g_clear_pointer(&rig->hca, hca_api.destroy);
		for (unsigned int j = 0; j < rig->violations->len; j++, unexpected++)
			print_error("unexpected: %s\n", (char *)rig->violations->pdata[j]);
		g_ptr_array_unref(rig->violations);
		g_string_free(rig->trace, true);
		g_byte_array_unref(rig->capture);
		g_ptr_array_unref(rig->frames);
		for (size_t j = 0; j < ARRAY_SIZE(rig->vfs); j++)
			g_free(rig->vfs[j]);
	}
	g_ptr_array_unref(rigs);
	g_hash_table_destroy(revoked);
	g_hash_table_destroy(page_owners);
	g_clear_pointer(&last_reply, free);
	munmap(memory, MEMORY_BYTES);
	return unexpected ? -1 : 0;
}

void rig_add_test(const char *name, CMUnitTestFunction function)
{
	struct CMUnitTest test = { name, function, set_up, tear_down };

	if (!tests)
		tests = g_array_new(false, false, sizeof(test));
	g_array_append_val(tests, test);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return !!_cmocka_run_group_tests("model", (void *)tests->data, tests->len, NULL, NULL);
}
