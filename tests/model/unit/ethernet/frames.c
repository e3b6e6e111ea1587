// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The tests' own frames and checksums. */
#include "net.h"

void put16(u8 *at, u16 value)
{
	at[0] = value >> 8;
	at[1] = value;
}

u16 get16(const u8 *at)
{
	return at[0] << 8 | at[1];
}

u16 sum_of(u32 sum, const u8 *data, size_t length)
{
	for (size_t at = 0; at < length; at++)
		sum += data[at] << (at % 2 ? 0 : 8);
	return sum ? (sum - 1) % 0xffff + 1 : 0;
}

struct frame *blank_frame(void)
{
	return (void *)rig_memory(rig_alloc(sizeof(struct frame)));
}

struct frame *plain_frame(u64 dmac, u16 type, size_t length)
{
	struct frame *f = blank_frame();

	for (size_t at = 0; at < length; at++)
		f->data[at] = at * 7 + 1;
	put(f->data, FIELD(0x00, 63, 16), dmac);
	put(f->data, FIELD(0x04, 47, 0), MAC_A);
	put16(f->data + 12, type);
	f->length = length;
	f->network = 14;
	return f;
}

static bool is_ipv4(const struct frame *f)
{
	return f->data[f->network] >> 4 == 4;
}

static u8 protocol_of(const struct frame *f)
{
	return f->data[f->network + (is_ipv4(f) ? 9 : 6)];
}

static size_t checksum_at(const struct frame *f)
{
	return f->transport + (protocol_of(f) == UDP ? 6 : 16);
}

/* Whatever lies behind IPv6's options is taken for TCP. */
void mend_checksums(struct frame *f)
{
	u8 *ip = f->data + f->network, protocol = protocol_of(f) ?: TCP;
	size_t bytes = f->length - f->transport;
	u16 pseudo = sum_of(protocol + bytes, ip + (is_ipv4(f) ? 12 : 8), is_ipv4(f) ? 8 : 32);

	if (is_ipv4(f)) {
		put16(ip + 10, 0);
		put16(ip + 10, ~sum_of(0, ip, f->transport - f->network));
	}
	if (protocol == TCP || protocol == UDP) {
		put16(f->data + checksum_at(f), 0);
		put16(f->data + checksum_at(f), ~sum_of(pseudo, f->data + f->transport, bytes));
	}
}

struct frame *ip_frame(u64 dmac, int version, u8 protocol, size_t payload)
{
	size_t ip_bytes = version == 4 ? 20 : 40, l4_bytes = protocol == TCP ? 20 : 8;
	struct frame *f = plain_frame(dmac, version == 4 ? 0x0800 : 0x86dd,
				      14 + ip_bytes + l4_bytes + payload);
	u8 *ip = memset(f->data + 14, 0, ip_bytes + l4_bytes), *l4 = ip + ip_bytes;

	f->transport = 14 + ip_bytes;
	if (version == 4) {
		store32(ip, 0x45000000 | (f->length - 14));
		store32(ip + 4, 0x12344000);
		store32(ip + 8, 64 << 24 | protocol << 16);
		store64(ip + 12, 0x0a0000010a000002);
	} else {
		store64(ip, BIT(62) | BIT(61) | (l4_bytes + payload) << 16 | protocol << 8 | 64);
		store32(ip + 8, 0x20010db8);
		store32(ip + 24, 0x20010db8);
		ip[23] = 1;
		ip[39] = 2;
	}
	store32(l4, 1000 << 16 | 2000);
	if (protocol == TCP)
		put16(l4 + 12, 0x5010);
	else
		put16(l4 + 4, l4_bytes + payload);
	mend_checksums(f);
	return f;
}

struct frame *tagged(const struct frame *f, u16 type, u16 tag)
{
	struct frame *with = blank_frame();

	memcpy(with->data, f->data, 12);
	store32(with->data + 12, (u32)type << 16 | tag);
	memcpy(with->data + 16, f->data + 12, f->length - 12);
	with->length = f->length + 4;
	with->network = f->network + 4;
	with->transport = f->transport + 4;
	return with;
}

struct frame *tunnelled(const struct frame *inner)
{
	struct frame *f = ip_frame(MAC_B, 4, UDP, 8 + inner->length);
	u8 *udp = f->data + f->transport;

	put16(udp + 2, VXLAN_PORT);
	put16(udp + 6, 0);
	store64(udp + 8, BIT(59) | 42 << 8);
	memcpy(udp + 16, inner->data, inner->length);
	return f;
}

struct frame *spoilt(const struct frame *f)
{
	struct frame *copy = memcpy(blank_frame(), f, sizeof(*f));

	if (is_ipv4(f))
		put16(copy->data + f->network + 10, 0xdead);
	put16(copy->data + checksum_at(f), 0xbeef);
	return copy;
}

void assert_frames_equal(const struct frame *found, const struct frame *wanted)
{
	assert_int_equal(found->length, wanted->length);
	assert_memory_equal(found->data, wanted->data, wanted->length);
}
