// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The settings that mstconfig stores. Their format in the flash is unknown, so they are kept
 * beside it. A port's type and SR-IOV take effect at power-on. The model can have neither more
 * virtual functions than its host has built nor another BAR size, and refuses them; any other
 * setting is only kept.
 */
#include "flash.h"
#include "pci/sriov.h"

#define MOST_SETTINGS		64
#define OPERATION_HEADER	0x0804
#define REGISTER_CLASS		1

enum { REGISTER_SETTING = 0x9024, REGISTER_ERASE_SETTINGS = 0x9029 };
enum { METHOD_GET = 1, METHOD_SET };
enum { DONE, NO_SUCH_REGISTER = 4, BAD_PARAMETER = 7, NOT_AVAILABLE };
enum { TYPE_SRIOV = 0x11, TYPE_PORT, TYPE_BAR };
enum { LINK_INFINIBAND = 1, LINK_ETHERNET, LINK_SENSED };

enum {
	CAPS_FUNCTIONS = FIELD(0x38, 7, 0),
	CAPS_SRIOV = FLAG(0xc0, 0),
	CAPS_PORT_TYPES = FIELD(0xc0, 4, 3),
	CAPS_BAR = FLAG(0xc0, 5),
	CAPS_LARGEST_BAR = FIELD(0xc8, 8, 3),

	DEFAULT_SRIOV = FLAG(0x04, 31),
	DEFAULT_FUNCTIONS = FIELD(0x04, 7, 0),
	DEFAULT_LARGEST_BAR = FIELD(0x04, 15, 12),
	DEFAULT_BAR = FIELD(0x04, 11, 8),
	DEFAULT_LINK = FIELD(0x04, 26, 25),

	ACCESS_OPERATION = FIELD(0x00, 31, 16),
	ACCESS_STATUS = FIELD(0x00, 14, 8),
	ACCESS_REGISTER = FIELD(0x04, 31, 16),
	ACCESS_METHOD = FIELD(0x04, 14, 8),
	ACCESS_CLASS = FIELD(0x04, 7, 0),
	SETTING_WORDS = FIELD(0x14, 29, 18),
	SETTING_TYPE = FIELD(0x14, 15, 0),
	SETTING_PORT = FIELD(0x18, 23, 16),
	SETTING_DATA = 0x1c,
	SETTING_BYTES = TOOL_MAILBOX_BYTES - SETTING_DATA,

	/* In that data. */
	SRIOV_ON = FLAG(0x00, 31),
	SRIOV_FUNCTIONS = FIELD(0x00, 15, 0),
	PORT_LINK = FIELD(0x00, 1, 0),
	BAR_LOG_MIB = FIELD32(0x00),
};

#define SETTING(type, port)	KEY((type) << 8 | (port))

struct stored {
	GHashTable *settings;	/* each has SETTING_BYTES */
	/* What a port was before a setting changed it. */
	struct { bool changed; u64 protocol, advises_sensing; } factory[HCA_MAX_PORTS];
	u64 writes;
};

static u64 log_bar_mib(const struct hca *hca)
{
	return hca->card.log_uar_mib + 1;
}

void stored_describe(const struct hca *hca, u8 *box)
{
	put(box, CAPS_FUNCTIONS, 1 + hca->sriov->built);
	put(box, CAPS_SRIOV, true);
	put(box, CAPS_PORT_TYPES, BIT(hca->card.ports) - 1);
	put(box, CAPS_BAR, true);
	put(box, CAPS_LARGEST_BAR, log_bar_mib(hca));
}

static u8 default_link(const struct hca *hca, unsigned int index)
{
	u64 protocol = hca->stored->factory[index].changed ? hca->stored->factory[index].protocol :
							     hca->card.port[index].protocol;

	if (protocol == PROTOCOL_IB)
		return LINK_INFINIBAND;
	return protocol == PROTOCOL_ETH ? LINK_ETHERNET : LINK_SENSED;
}

enum status stored_defaults(const struct hca *hca, unsigned int port, u8 *box)
{
	if (port > hca->card.ports)
		return STATUS_BAD_PARAMETER;
	memset(box, 0, TOOL_MAILBOX_BYTES);
	if (port) {
		put(box, DEFAULT_LINK, default_link(hca, port - 1));
	} else {
		put(box, DEFAULT_SRIOV, hca->sriov->built && hca->sriov->switched_on);
		put(box, DEFAULT_FUNCTIONS, hca->sriov->built);
		put(box, DEFAULT_LARGEST_BAR, log_bar_mib(hca));
		put(box, DEFAULT_BAR, log_bar_mib(hca));
	}
	return STATUS_OK;
}

static bool is_possible(const struct hca *hca, u64 type, u64 port, const u8 *data)
{
	switch (type) {
	case TYPE_SRIOV:
		return get(data, SRIOV_FUNCTIONS) <= hca->sriov->built;
	case TYPE_PORT:
		return port && get(data, PORT_LINK);
	case TYPE_BAR:
		return get(data, BAR_LOG_MIB) == log_bar_mib(hca);
	default:
		return true;
	}
}

static u8 access_setting(struct hca *hca, u8 *box)
{
	u64 type = get(box, SETTING_TYPE), port = get(box, SETTING_PORT);
	u64 bytes = get(box, SETTING_WORDS) * sizeof(u32);
	GHashTable *settings = hca->stored->settings;
	u8 *kept = g_hash_table_lookup(settings, SETTING(type, port)), *data = box + SETTING_DATA;

	if (!bytes || bytes > SETTING_BYTES || port > hca->card.ports)
		return BAD_PARAMETER;
	if (get(box, ACCESS_METHOD) == METHOD_GET) {
		if (!kept)
			return NOT_AVAILABLE;
		memcpy(data, kept, bytes);
		return DONE;
	}
	if (!is_possible(hca, type, port, data))
		return BAD_PARAMETER;
	if (!kept && g_hash_table_size(settings) == MOST_SETTINGS)
		return NOT_AVAILABLE;
	g_hash_table_insert(settings, SETTING(type, port),
			    memcpy(g_malloc0(SETTING_BYTES), data, bytes));
	hca->stored->writes++;
	return DONE;
}

bool stored_access_writes(const u8 *box)
{
	u64 id = get(box, ACCESS_REGISTER);

	return get(box, ACCESS_METHOD) == METHOD_SET &&
	       (id == REGISTER_SETTING || id == REGISTER_ERASE_SETTINGS);
}

enum status stored_access(struct hca *hca, u8 *box)
{
	u64 method = get(box, ACCESS_METHOD);
	u8 status = NO_SUCH_REGISTER;

	if (get(box, ACCESS_OPERATION) != OPERATION_HEADER ||
	    get(box, ACCESS_CLASS) != REGISTER_CLASS ||
	    (method != METHOD_GET && method != METHOD_SET))
		return STATUS_BAD_PARAMETER;
	if (get(box, ACCESS_REGISTER) == REGISTER_SETTING) {
		status = access_setting(hca, box);
	} else if (stored_access_writes(box)) {
		g_hash_table_remove_all(hca->stored->settings);
		hca->stored->writes++;
		status = DONE;
	}
	put(box, ACCESS_STATUS, status);
	return STATUS_OK;
}

unsigned int stored_vfs(const struct hca *hca)
{
	const u8 *kept = g_hash_table_lookup(hca->stored->settings, SETTING(TYPE_SRIOV, 0));

	if (kept)
		return get(kept, SRIOV_ON) ? get(kept, SRIOV_FUNCTIONS) : 0;
	return hca->sriov->switched_on ? hca->sriov->built : 0;
}

void stored_apply(struct hca *hca)
{
	static const u64 protocols[] = {
		[LINK_INFINIBAND] = PROTOCOL_IB, [LINK_ETHERNET] = PROTOCOL_ETH,
		[LINK_SENSED] = PROTOCOL_VPI,
	};

	for (unsigned int i = 0; i < HCA_MAX_PORTS; i++) {
		const u8 *kept = g_hash_table_lookup(hca->stored->settings, SETTING(TYPE_PORT, i + 1));
		typeof(hca->stored->factory[0]) *factory = &hca->stored->factory[i];
		struct card_port *port = &hca->card.port[i];

		if (factory->changed) {
			port->protocol = factory->protocol;
			port->advises_sensing = factory->advises_sensing;
		}
		*factory = (typeof(*factory)) { kept, port->protocol, port->advises_sensing };
		if (kept) {
			port->protocol = protocols[get(kept, PORT_LINK)];
			port->advises_sensing = get(kept, PORT_LINK) == LINK_SENSED;
		}
	}
}

static void create(struct hca *hca)
{
	hca->stored = g_new0(struct stored, 1);
	hca->stored->settings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	counter_expose(hca, &hca->stored->writes, "flash.settings-stored");
}

static void destroy(struct hca *hca)
{
	g_hash_table_destroy(hca->stored->settings);
	g_free(hca->stored);
}

const struct part stored_part = { .create = create, .destroy = destroy };
