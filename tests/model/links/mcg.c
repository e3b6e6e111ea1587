// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The multicast table: hash buckets, then overflow entries, chained by the
 * driver. Entries live in ICM. Firmware remembers which it has written, since
 * fresh ICM holds anything and must read as empty.
 */
#include <inttypes.h>

#include "ethernet/ethernet.h"

#define QPN_MASK	0xffffff
#define MEMBER_FLAGS	BIT(30)
#define SMALL_ENTRY_BYTES	1024
#define DEFAULT_UNICAST	2
#define DEFAULT_PORT_SHIFT	16

/* An entry's protocol is also the opcode modifier of MGID_HASH. */
enum protocol { FOR_INFINIBAND, FOR_ETHERNET };
enum { WRITE_ENTRY, WRITE_DEFAULT };
enum { ALL_NEVER, ALL_AT_INIT, ALL_AT_WRITE };

enum {
	MCG_NEXT = FIELD(0x00, 31, 6),
	MCG_PROTOCOL = FIELD(0x04, 31, 30),
	MCG_COUNT = FIELD(0x04, 23, 0),
	MCG_GID = FIELD_BYTES(0x10, GID_BYTES),
};

static const struct layout_field entry_fields[] = {
	NAMED(MCG_NEXT), NAMED(MCG_PROTOCOL), NAMED(MCG_COUNT), NAMED(MCG_GID),
};

enum { HASH_GID = FIELD_BYTES(0, GID_BYTES) };

static const struct layout_field hash_fields[] = { NAMED(HASH_GID) };

static const struct layout entry_layout = LAYOUT(MCG_MEMBERS_AT, entry_fields);
static const struct layout hash_layout = LAYOUT(GID_BYTES, hash_fields);

struct mcg {
	GHashTable *written;	/* index to checksum */
	GHashTable *chains;	/* buckets that have members */
	u8 *defaults[HCA_MAX_PORTS][2];	/* entries, for multicast and for unicast; or NULL */
	u64 chain_count, reused;
	u64 collide, fewer_buckets, needs_all, small_entries;
};

unsigned int mcg_grant_buckets(const struct hca *hca, unsigned int log_buckets)
{
	/* MGID_HASH has 16 bits for its answer. */
	return MIN(log_buckets - MIN(log_buckets, hca->mcg->fewer_buckets), 16);
}

static bool all_mapped(struct hca *hca)
{
	return icm_mapped(hca, ICM_MCG, 0, icm_table(hca, ICM_MCG)->entries);
}

enum status mcg_check_start(struct hca *hca, enum steering steering)
{
	/* Firmware places rules itself, so a driver cannot know which pages they will need. */
	if (steering == STEERING_MANAGED && !all_mapped(hca))
		return refuse(hca, STATUS_NO_ICM, RULE_RESERVED_NOT_MAPPED, "the table of rules");
	if (hca->mcg->small_entries && icm_table(hca, ICM_MCG)->entry_bytes > SMALL_ENTRY_BYTES)
		return STATUS_BAD_PARAMETER;
	return hca->mcg->needs_all != ALL_AT_INIT || all_mapped(hca) ? STATUS_OK : STATUS_NO_ICM;
}

static u32 buckets(const struct hca *hca)
{
	return BIT(hca->config.log_mcg_buckets);
}

static u32 bucket_of(const struct hca *hca, const u8 *gid, enum protocol protocol)
{
	u32 hash = (hca_checksum(hca, gid, GID_BYTES) >> 8) + (protocol == FOR_ETHERNET);

	return (hca->mcg->collide ? 1 : hash) % buckets(hca);
}

static size_t entry_bytes(const struct hca *hca)
{
	return icm_table(hca, ICM_MCG)->entry_bytes;
}

static u32 member(const u8 *entry, u32 i)
{
	return load32(entry + MCG_MEMBERS_AT + i * sizeof(u32));
}

/* Whatever cannot be trusted reads as empty. */
static void load_entry(struct hca *hca, u32 index, u8 *entry)
{
	u32 checksum = GPOINTER_TO_SIZE(g_hash_table_lookup(hca->mcg->written, KEY(index)));

	if (checksum && icm_read(hca, ICM_MCG, index, entry, entry_bytes(hca))) {
		if (checksum == hca_checksum(hca, entry, entry_bytes(hca)))
			return;
		violation(hca, RULE_ICM_HOST_WRITE, "MCG entry %u", index);
	}
	memset(entry, 0, entry_bytes(hca));
}

/* Loads the next entry over @entry. False at the end of the chain, or at a bad link. */
static bool follow(struct hca *hca, u8 *entry, u32 *steps)
{
	u32 next = get(entry, MCG_NEXT);

	if (!next)
		return false;
	if (next < buckets(hca) || !icm_mapped(hca, ICM_MCG, next, 1))
		return refuse(hca, false, RULE_MCG_LINK, "%u is no mapped overflow entry", next);
	if (++*steps > g_hash_table_size(hca->mcg->written))
		return refuse(hca, false, RULE_MCG_LINK, "the chain through %u loops", next);
	load_entry(hca, next, entry);
	if (!get(entry, MCG_COUNT))
		return refuse(hca, false, RULE_MCG_LINK, "entry %u is unwritten or empty", next);
	return true;
}

static size_t list_members(const u8 *entry, u32 members[MCG_MAX_MEMBERS])
{
	for (u32 i = 0; i < get(entry, MCG_COUNT); i++)
		members[i] = member(entry, i);
	return get(entry, MCG_COUNT);
}

static size_t look_up(struct hca *hca, const u8 *gid, enum protocol protocol, u32 *members)
{
	u8 entry[MAILBOX_BYTES];
	u32 steps = 0;

	load_entry(hca, bucket_of(hca, gid, protocol), entry);
	if (!get(entry, MCG_COUNT))
		return 0;
	while (get(entry, MCG_PROTOCOL) != protocol ||
	       memcmp(field_bytes(entry, MCG_GID), gid, GID_BYTES))
		if (!follow(hca, entry, &steps))
			return 0;
	return list_members(entry, members);
}

size_t mcg_lookup(struct hca *hca, const u8 *gid, u32 members[MCG_MAX_MEMBERS])
{
	return look_up(hca, gid, FOR_INFINIBAND, members);
}

size_t mcg_lookup_mac(struct hca *hca, const u8 *key, u32 members[MCG_MAX_MEMBERS])
{
	return look_up(hca, key, FOR_ETHERNET, members);
}

size_t mcg_default_members(const struct hca *hca, unsigned int port, bool unicast,
			   u32 members[MCG_MAX_MEMBERS])
{
	const u8 *entry = hca->mcg->defaults[port - 1][unicast];

	return entry ? list_members(entry, members) : 0;
}

static size_t count_in_entry(const u8 *entry, u32 qpn)
{
	size_t count = 0;

	for (u32 i = 0; entry && i < get(entry, MCG_COUNT); i++)
		count += (member(entry, i) & QPN_MASK) == qpn;
	return count;
}

static size_t count_in_chains(struct hca *hca, u32 qpn, enum protocol protocol)
{
	g_autoptr(GList) chains = g_hash_table_get_keys(hca->mcg->chains);
	u8 entry[MAILBOX_BYTES];
	const GList *link;
	size_t count = 0;

	for (link = chains; link; link = link->next) {
		u32 steps = 0;

		load_entry(hca, GPOINTER_TO_SIZE(link->data), entry);
		do {
			if (get(entry, MCG_PROTOCOL) == protocol)
				count += count_in_entry(entry, qpn);
		} while (follow(hca, entry, &steps));
	}
	return count;
}

bool mcg_steers_frames_to(struct hca *hca, u32 qpn)
{
	for (unsigned int port = 0; port < HCA_MAX_PORTS; port++)
		if (count_in_entry(hca->mcg->defaults[port][true], qpn))
			return true;
	return count_in_chains(hca, qpn, FOR_ETHERNET);
}

/* Only a warning: a verbs user may reset and restart a QP that is attached. */
void mcg_qp_created(struct hca *hca, u32 qpn)
{
	hca->mcg->reused += count_in_chains(hca, qpn, FOR_INFINIBAND) +
			    rules_naming(hca, qpn, true);
}

static enum status check_mode(struct hca *hca, const struct command *command,
			      enum protocol protocol)
{
	if (protocol == FOR_ETHERNET || hca->config.steering == STEERING_MANAGED)
		return steering_require(hca, command, STEERING_B0);
	return STATUS_OK;
}

static enum status check_index(struct hca *hca, const struct command *command)
{
	enum status status = check_mode(hca, command, FOR_INFINIBAND);

	if (status)
		return status;
	if (command->in_modifier >= icm_table(hca, ICM_MCG)->entries)
		return refuse(hca, STATUS_BAD_INDEX, RULE_MCG_INDEX, "%s beyond the table, at %u",
			      command_name(command), command->in_modifier);
	if (!icm_mapped(hca, ICM_MCG, command->in_modifier, 1))
		return refuse(hca, STATUS_NO_ICM, RULE_MCG_INDEX, "%s of unmapped entry %u",
			      command_name(command), command->in_modifier);
	return STATUS_OK;
}

static enum status check_members(struct hca *hca, struct command *command)
{
	enum status status = check_mode(hca, command, get(command->in, MCG_PROTOCOL));
	u32 count = get(command->in, MCG_COUNT), index = command->in_modifier;

	if (status)
		return status;
	if (count && !card_has(hca, CAP_MULTICAST))
		return refuse(hca, STATUS_BAD_OPCODE, RULE_COMMAND_NOT_OFFERED,
			      "a multicast group");
	if (count > (entry_bytes(hca) - MCG_MEMBERS_AT) / sizeof(u32) ||
	    count > BIT(hca->card.log_group_members))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_MCG_ENTRY, "%u members do not fit",
			      count);
	for (u32 i = 0; i < count; i++)
		if (member(command->in, i) & ~(QPN_MASK | MEMBER_FLAGS))
			violation(hca, RULE_RESERVED_BITS, "in member %u of MCG entry %u", i,
				  index);
	if (count)
		g_string_append_printf(command->notes, " in.last_member_flags=0x%x",
				       member(command->in, count - 1) & ~QPN_MASK);
	return STATUS_OK;
}

static void check_bucket(struct hca *hca, const u8 *entry, u32 index)
{
	if (!get(entry, MCG_COUNT) && get(entry, MCG_NEXT))
		violation(hca, RULE_MCG_ENTRY, "empty bucket %u hides a chain", index);
	if (get(entry, MCG_COUNT) &&
	    index != bucket_of(hca, field_bytes(entry, MCG_GID), get(entry, MCG_PROTOCOL)))
		violation(hca, RULE_MCG_ENTRY, "the GID does not hash to bucket %u", index);
}

static void note_chain(struct hca *hca, u32 bucket, bool has_members)
{
	struct mcg *mcg = hca->mcg;

	if (has_members && g_hash_table_add(mcg->chains, KEY(bucket)))
		icm_pin(hca, ICM_MCG, bucket, 1);
	if (!has_members && g_hash_table_remove(mcg->chains, KEY(bucket)))
		icm_unpin(hca, ICM_MCG, bucket, 1);
	mcg->chain_count = g_hash_table_size(mcg->chains);
}

static enum status write_entry(struct hca *hca, struct command *command)
{
	enum status status = check_index(hca, command) ?: check_members(hca, command);
	u32 index = command->in_modifier, steps = 0;
	u8 entry[MAILBOX_BYTES];

	if (status)
		return status;
	if (index < buckets(hca))
		check_bucket(hca, command->in, index);
	if (hca->mcg->needs_all && !all_mapped(hca))
		return STATUS_NO_ICM;
	if (!icm_write(hca, ICM_MCG, index, command->in, entry_bytes(hca)))
		return STATUS_INTERNAL;
	/* Forgetting an empty entry lets its page be unmapped and come back dirty. */
	if (get(command->in, MCG_COUNT))
		g_hash_table_insert(hca->mcg->written, KEY(index),
				    KEY(hca_checksum(hca, command->in, entry_bytes(hca))));
	else
		g_hash_table_remove(hca->mcg->written, KEY(index));
	if (index < buckets(hca))
		note_chain(hca, index, get(command->in, MCG_COUNT));

	/* A packet may come at any moment, so the chain must be whole after every write. */
	memcpy(entry, command->in, entry_bytes(hca));
	while (get(entry, MCG_COUNT) && follow(hca, entry, &steps))
		;
	return STATUS_OK;
}

static enum status write_default(struct hca *hca, struct command *command)
{
	u32 number = command->in_modifier >> DEFAULT_PORT_SHIFT, kind = (u16)command->in_modifier;
	enum status status = check_mode(hca, command, FOR_ETHERNET);
	u8 **entry;

	if (status)
		return status;
	if (!ethernet_port_named(hca, command, number))
		return STATUS_BAD_PARAMETER;
	if (kind & ~DEFAULT_UNICAST ||
	    (get(command->in, MCG_COUNT) && get(command->in, MCG_PROTOCOL) != FOR_ETHERNET))
		return refuse(hca, STATUS_BAD_PARAMETER, RULE_MCG_ENTRY,
			      "default entry %#x is of no kind, or not Ethernet's",
			      command->in_modifier);
	status = check_members(hca, command);
	if (status)
		return status;
	entry = &hca->mcg->defaults[number - 1][kind == DEFAULT_UNICAST];
	g_free(*entry);
	*entry = g_memdup2(command->in, entry_bytes(hca));
	return STATUS_OK;
}

static enum status write_mcg(struct hca *hca, struct command *command)
{
	enum status status;

	if (command->op_modifier == WRITE_DEFAULT)
		status = write_default(hca, command);
	else
		status = write_entry(hca, command);
	steering_changed(hca);
	return status;
}

static enum status read_mcg(struct hca *hca, struct command *command)
{
	enum status status = check_index(hca, command);

	if (status)
		return status;
	load_entry(hca, command->in_modifier, command->out);
	command->out_bytes = entry_bytes(hca);
	return STATUS_OK;
}

static enum status mgid_hash(struct hca *hca, struct command *command)
{
	command->out_value = bucket_of(hca, command->in, command->op_modifier);
	return check_mode(hca, command, FOR_INFINIBAND);
}

static const struct command_type commands[] = {
	{ "READ_MCG", 0x025, .out = &entry_layout, .run = read_mcg },
	{ "WRITE_MCG", 0x026, .op_modifiers = BIT(WRITE_ENTRY) | BIT(WRITE_DEFAULT),
	  .in = &entry_layout, .run = write_mcg },
	{ "MGID_HASH", 0x027, .op_modifiers = BIT(FOR_INFINIBAND) | BIT(FOR_ETHERNET),
	  .in = &hash_layout, .returns_value = true, .run = mgid_hash },
};

static void create(struct hca *hca)
{
	static const char *const moments[] = { "never", "init", "write", NULL };
	struct mcg *mcg = g_new0(struct mcg, 1);

	hca->mcg = mcg;
	mcg->written = g_hash_table_new(NULL, NULL);
	mcg->chains = g_hash_table_new(NULL, NULL);
	commands_register(hca, commands, ARRAY_SIZE(commands));
	counter_expose(hca, &mcg->chain_count, "objects.mcg");
	counter_expose(hca, &mcg->reused, "warnings.qp-created-in-group");
	setting_register(hca, "mcg-collide", &mcg->collide, 1, "every GID hashes to one bucket");
	setting_register(hca, "mcg-fewer-buckets", &mcg->fewer_buckets, CARD_MAX_LOG_GROUPS,
			 "INIT_HCA halves the buckets so many times");
	setting_register(hca, "mcg-small-entries", &mcg->small_entries, 1,
			 "INIT_HCA refuses entries above 1 KiB");
	setting_register_words(hca, "mcg-needs-all", &mcg->needs_all, moments,
			       "the whole table must be backed: never, at init, or to write");
}

static void forget(struct hca *hca)
{
	g_hash_table_remove_all(hca->mcg->written);
	g_hash_table_remove_all(hca->mcg->chains);
	hca->mcg->chain_count = 0;
	for (unsigned int port = 0; port < HCA_MAX_PORTS; port++)
		for (size_t kind = 0; kind < ARRAY_SIZE(hca->mcg->defaults[port]); kind++)
			g_clear_pointer(&hca->mcg->defaults[port][kind], g_free);
}

static void destroy(struct hca *hca)
{
	forget(hca);
	g_hash_table_destroy(hca->mcg->written);
	g_hash_table_destroy(hca->mcg->chains);
	g_free(hca->mcg);
}

const struct part mcg_part = { .create = create, .close = forget, .destroy = destroy };
