// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Enough of an Ethernet driver for the tests. */
#include <zlib.h>

#include "net.h"

struct region *near, *far;
static size_t rule_bytes;

static struct region *buffer_of(const struct rig *rig)
{
	return rig == a ? near : far;
}

u8 set_form(struct rig *rig, unsigned int kind)
{
	return rig_command(rig, SET_PORT, 1, kind << 8 | 1, rig->inbox, 0);
}

u8 set_general(struct rig *rig, u32 apply, u32 word_4, u32 word_8, u32 word_c)
{
	u8 *box = rig_inbox(rig);

	store64(box, (u64)apply << 32 | word_4);
	store64(box + 8, (u64)word_8 << 32 | word_c);
	return set_form(rig, GENERAL);
}

void set_macs(struct rig *rig, u64 first, u64 second)
{
	u8 *box = rig_inbox(rig);

	store64(box, first ? BIT(63) | first : 0);
	store64(box + 8, second ? BIT(63) | second : 0);
	assert_ok(set_form(rig, MAC_TABLE));
}

u8 configure(struct rig *rig, u32 mask, u32 field, u32 value)
{
	u8 *box = rig_inbox(rig);

	store32(box, mask);
	put(box, field, value);
	return rig_boxed(rig, CONFIG_DEV, 0);
}

void enable_vxlan(struct rig *rig)
{
	store32(rig_inbox(rig) + 4, 0xc0008001);
	assert_ok(set_form(rig, VXLAN));
	assert_ok(configure(rig, 1, FIELD(0x10, 31, 16), VXLAN_PORT));
}

static struct rig *open_rig(const char *options, enum steering steering)
{
	g_autofree char *all =
		g_strconcat(RIG_SMALL ",card=cx3pro,port1=eth,port2=eth,link-delay=1,",
			    options, NULL);
	struct rig *rig = rig_new(all);
	bool managed = steering == MANAGED;

	open_queues(rig, (const struct edit[]){
		{ INIT, FLAG(0xf8, 31), 0 },
		{ INIT, FLAG(0xd8, 27), steering == B0 },
		{ INIT, FLAG(0x14, 6), managed },
		{ INIT, FIELD64(0x1d0), managed ? rig_icm_address(MCG) : 0 },
		{ INIT, FIELD32(0x1e0), managed ? 10 : 0 },
		{ INIT, FIELD32(0x1e8), managed ? 5 : 0 },
		{}
	});
	return rig;
}

void net_rigs(const char *options, enum steering steering)
{
	a = open_rig(options, steering);
	b = open_rig(options, steering);
	rig_cable(a, b);
	set_macs(a, MAC_A, 0);
	set_macs(b, MAC_B, 0);
	for (unsigned int port = 1; port <= HCA_MAX_PORTS; port++) {
		assert_ok(rig_command(a, INIT_PORT, 0, port, 0, 0));
		assert_ok(rig_command(b, INIT_PORT, 0, port, 0, 0));
	}
	advance(2 * MS);
	a->events = 0;
	b->events = 0;
	near = make_region(a, BUFFER_BYTES, ALL_RIGHTS);
	far = make_region(b, BUFFER_BYTES, ALL_RIGHTS);
}

u64 statistic(struct rig *rig, u32 field)
{
	assert_ok(rig_boxed(rig, DUMP_ETH_STATS, 1));
	return get(rig_outbox(rig), field);
}

u64 drops(struct rig *rig, const char *why)
{
	g_autofree char *name = g_strconcat("port1.dropped.", why, NULL);

	return rig_counter(rig, name);
}

struct qp *prepare_net_qp(struct rig *rig)
{
	struct qp *qp = prepare_qp(rig, SERVICE_MLX);

	put(qp->context, FIELD(0x08, 31, 24), 0xff);
	put(qp->context, QPC_LOG_SQ_STRIDE, 2);
	put(qp->context, CONTEXT_LINK_TYPE, 1);
	lay_out_qp(qp);
	return qp;
}

struct qp *start_net_qp(struct qp *qp)
{
	start_qp(qp);
	for (int i = 0; i < 8; i++)
		post_receive(qp, buffer_of(qp->rig), 10240);
	return qp;
}

struct qp *make_net_qp(struct rig *rig)
{
	return start_net_qp(prepare_net_qp(rig));
}

u8 steer(struct rig *rig, u64 mac, u32 first, u32 second)
{
	u8 key[16] = { [5] = 1, [7] = mac >> 40 & 1 ? 0 : 2 }, *entry;

	put(key, FIELD(0x08, 47, 0), mac);
	memcpy(rig_inbox(rig), key, sizeof(key));
	assert_ok(rig_command(rig, MGID_HASH, 1, 0, rig->inbox, 0));
	entry = rig_inbox(rig);
	store32(entry + 4, 1 << 30 | (!!first + !!second));
	memcpy(entry + 0x10, key, sizeof(key));
	store64(entry + 0x20, (u64)first << 32 | second);
	return rig_boxed(rig, WRITE_MCG, rig->result);
}

struct qp *make_receiver(void)
{
	struct qp *qp = make_net_qp(b);

	assert_ok(steer(b, MAC_B, qp->number, 0));
	return qp;
}

void begin_rule(struct rig *rig, u8 type, u16 priority, u32 qpn)
{
	u8 *box = rig_inbox(rig);

	store32(box, priority << 16 | type << 8 | 0x08);
	box[7] = 1;
	store32(box + 8, qpn);
	rule_bytes = 16;
}

u8 *add_part(struct rig *rig, u16 kind, u8 words)
{
	u8 *part = rig_memory(rig->inbox) + rule_bytes;

	store32(part, (u32)words << 24 | kind);
	rule_bytes += 4 * words;
	return part;
}

void add_mac_part(struct rig *rig, u64 dmac)
{
	u8 *part = add_part(rig, 0xe001, 12);

	store64(part + 0x08, dmac);
	store64(part + 0x10, MAC_ALL);
}

u8 attach_rule(struct rig *rig)
{
	return rig_command(rig, FLOW_ATTACH, 0, rule_bytes / 4, rig->inbox, 0);
}

u64 attach_mac(struct rig *rig, u16 priority, u64 dmac, const struct qp *qp)
{
	begin_rule(rig, 0, priority, qp->number);
	add_mac_part(rig, dmac);
	assert_ok(attach_rule(rig));
	return rig->result;
}

struct wqe frame_wqe(struct rig *rig, const struct frame *f, u32 flags)
{
	struct wqe w = send_of(buffer_of(rig), f->length);

	memcpy(buffer_of(rig)->data, f->data, f->length);
	store32(w.raw + 8, 0xc | flags);
	return w;
}

/* On a. The payload is what the buffer holds, over and over. */
struct wqe lso_wqe(const struct frame *f, size_t header, u32 payload, u16 mss)
{
	struct wqe w = wqe_of(WQE_LSO, roundup(0x14 + header, SEGMENT));

	w.raw[3] |= 0x40;
	store32(w.raw + 8, 0xc | PLAIN | SUM_IP | SUM_L4);
	store32(w.raw + 0x10, (u32)mss << 16 | header);
	memcpy(w.raw + 0x14, f->data, header);
	for (u32 at = 0; at < payload; at += BUFFER_BYTES)
		add_pointer(&w, near->key, near->start, MIN(payload - at, BUFFER_BYTES));
	return w;
}

void aim_wqe(struct wqe *w, u64 dmac)
{
	put16(w->raw + 8, dmac >> 32);
	store32(w->raw + 12, dmac);
}

void write_blocks(struct qp *qp, struct wqe w)
{
	u64 log_size = get(qp->context, QPC_LOG_SQ_SIZE);

	put(w.raw, CTRL_SIZE, w.size / SEGMENT);
	put(w.raw, CTRL_OWNER, qp->sent >> log_size);
	for (size_t at = 0; at < w.size; at += CHUNK)
		memcpy(send_slot(qp, qp->sent++), w.raw + at, CHUNK);
	store32(send_slot(qp, qp->sent), 0x7fffffff | ~(qp->sent >> log_size) << 31);
}

void post_blocks(struct qp *qp, struct wqe w)
{
	write_blocks(qp, w);
	ring(qp);
	settle();
}

struct frame *sent_frame(struct rig *rig)
{
	struct frame *f = blank_frame();
	const GByteArray *bytes;

	assert_true(rig->frames->len);
	bytes = rig->frames->pdata[0];
	/* The CRC of any frame with its FCS. */
	assert_int_equal(crc32(0, bytes->data, bytes->len), 0x2144df1c);
	f->length = bytes->len - 4;
	memcpy(f->data, bytes->data, f->length);
	g_ptr_array_remove_index(rig->frames, 0);
	return f;
}

void arrive(struct rig *rig, const struct frame *f)
{
	u8 wire[1 + sizeof(f->data) + 4] = { HCA_FRAME_ETHERNET };
	u32 fcs = htole32(crc32(0, f->data, f->length));

	memcpy(wire + 1, f->data, f->length);
	memcpy(wire + 1 + f->length, &fcs, 4);
	hca_api.receive(rig->hca, 1, wire, 1 + f->length + 4);
	settle();
}

const u8 *expect_frame(struct qp *qp, const struct frame *f)
{
	const u8 *cqe = expect_cqe(qp, false, CQE_SEND);

	assert_int_equal(get(cqe, CQE_BYTES), f->length);
	assert_memory_equal(buffer_of(qp->rig)->data, f->data, f->length);
	post_receive(qp, buffer_of(qp->rig), 10240);
	return cqe;
}

bool receives(struct qp *qp, const struct frame *f)
{
	while (poll_cq(qp->cq))
		post_receive(qp, buffer_of(qp->rig), 10240);
	arrive(qp->rig, f);
	if (!poll_cq(qp->cq))
		return false;
	post_receive(qp, buffer_of(qp->rig), 10240);
	return true;
}
