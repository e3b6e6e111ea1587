/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Everything that the adapter reads or writes is a series of big-endian 32-bit
 * words. A layout is a structure that holds those words and names their fields:
 *
 *	struct hw_cqc {
 *		HW_FIELD(CQC_EQ, 0x14, 8, 0);
 *		HW_BYTES(0x40);
 *	};
 *
 *	hw_put(&context, CQC_EQ, number);
 *
 * A field is a member that takes no space: an empty array, whose element size
 * encodes the byte offset of its word and its bit range. So a field of another
 * layout does not compile, and the accessors fold to a load, a mask and a shift.
 */
#ifndef HERMON_HW_FIELD_H
#define HERMON_HW_FIELD_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/types.h>
#include <asm/byteorder.h>

#define HW_POSITION(offset, high, low)		((offset) << 10 | (high) << 5 | (low))

#define HW_FIELD(name, offset, high, low)	u8 name[0][HW_POSITION(offset, high, low)]
#define HW_BIT(name, offset, bit)		u8 name[0][HW_POSITION(offset, 0, 0) | (bit) * 33]
/* Also names the first word of a 64-bit value or of a byte string. */
#define HW_WORD(name, offset)			HW_FIELD(name, offset, 31, 0)
#define HW_BYTES(bytes)				__be32 words[(bytes) / 4]

/*
 * The first value of a 32-bit count of which the adapter sees the low @bits.
 * Like jiffies it wraps early, so that a mistake there shows in tests.
 */
#define HW_FIRST_COUNT(bits)			(~0U << (bits))

/* Of a field whose @bytes must lie within the layout. */
#define hw_position(layout, field, bytes)						\
	(sizeof((layout)->field[0]) +							\
	 BUILD_BUG_ON_ZERO((sizeof((layout)->field[0]) >> 10) + (bytes) > sizeof(*(layout))))

#define hw_get(layout, field)		hw_load(layout, hw_position(layout, field, 4))
#define hw_get64(layout, field)		hw_load64(layout, hw_position(layout, field, 8))
/* Cuts the value to the field, so that it can never reach a neighbour. */
#define hw_put(layout, field, value)	hw_store(layout, hw_position(layout, field, 4), value)
#define hw_put64(layout, field, value)	hw_store64(layout, hw_position(layout, field, 8), value)
/* For a count or a timer: a value that is too large becomes the largest, not a small one. */
#define hw_put_capped(layout, field, value) \
	hw_store_capped(layout, hw_position(layout, field, 4), value)
/* Names a field in a table, for hw_load() and hw_store(). */
#define HW_OF(type, field)		hw_position((struct type *)NULL, field, 4)
/* The address of a byte string. */
#define hw_bytes(layout, field)		((void *)(layout) + hw_offset(hw_position(layout, field, 4)))

static __always_inline u32 hw_offset(u32 position)
{
	return position >> 10;
}

static __always_inline u32 hw_shift(u32 position)
{
	return position & 31;
}

static __always_inline u32 hw_mask(u32 position)
{
	return (~0U >> (31 - (position >> 5 & 31))) & (~0U << hw_shift(position));
}

static __always_inline u32 hw_load(const void *layout, u32 position)
{
	const __be32 *word = layout + hw_offset(position);

	return (be32_to_cpu(*word) & hw_mask(position)) >> hw_shift(position);
}

static __always_inline void hw_store(void *layout, u32 position, u32 value)
{
	__be32 *word = layout + hw_offset(position);

	*word = (*word & ~cpu_to_be32(hw_mask(position))) |
		cpu_to_be32(value << hw_shift(position) & hw_mask(position));
}

static __always_inline void hw_store_capped(void *layout, u32 position, u32 value)
{
	u32 largest = hw_mask(position) >> hw_shift(position);

	hw_store(layout, position, value < largest ? value : largest);
}

/* By words, because some 64-bit values are not 8-byte aligned. */
static __always_inline u64 hw_load64(const void *layout, u32 position)
{
	const __be32 *word = layout + hw_offset(position);

	return (u64)be32_to_cpu(word[0]) << 32 | be32_to_cpu(word[1]);
}

static __always_inline void hw_store64(void *layout, u32 position, u64 value)
{
	__be32 *word = layout + hw_offset(position);

	word[0] = cpu_to_be32(value >> 32);
	word[1] = cpu_to_be32(value);
}

#endif
