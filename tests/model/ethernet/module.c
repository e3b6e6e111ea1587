// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The EEPROM of the cable's module: a copper QSFP+ (SFF-8436) or an SFP+ (SFF-8472). */
#include "ethernet.h"
#include "links/mad.h"

#define EEPROM_BYTES	256
#define MAX_READ	48
#define LAST_PAGE	15
#define NAME_BYTES	16
#define FIRST_ADDRESS	0x50
#define SECOND_ADDRESS	0x51	/* an SFP's diagnostics */
#define UPPER_HALF	128

enum { MODULE_QSFP, MODULE_SFP, MODULE_NO_EEPROM, MODULE_NO_CABLE, MODULE_NO_CAGE };
enum { NO_CAGE = 2, NO_CABLE, NO_EEPROM, BAD_PAGE, BAD_RANGE, BAD_ADDRESS };

enum {
	INFO_ADDRESS = FIELD(0x00, 31, 24),
	INFO_PAGE = FIELD(0x00, 23, 16),
	INFO_OFFSET = FIELD(0x00, 15, 0),
	INFO_LENGTH = FIELD(0x04, 15, 0),
	INFO_DATA = FIELD_BYTES(0x10, MAX_READ),
};

/* Both standards lay the identification out alike; a QSFP has it in its upper half. */
enum {
	ID_TYPE = 0, ID_CONNECTOR = 2, ID_COMPLIANCE = 3, ID_RATE = 12, ID_COPPER_METRES = 18,
	ID_VENDOR = 20, ID_PART = 40, ID_BASE_SUM = 63, ID_SERIAL = 68, ID_SFP_DIAGNOSTICS = 92,
	ID_SFP_REVISION = 94, ID_EXTENDED_SUM = 95,
	QSFP_TEMPERATURE = 22, SFP_TEMPERATURE = 96,
};

enum {
	TYPE_SFP = 0x03, TYPE_QSFP_PLUS = 0x0d, COPPER_PIGTAIL = 0x21, COMPLIES_40G_CR4 = 0x08,
	RATE_10G = 103, HAS_DIAGNOSTICS = 0x60, SFF_8472_REV_10_2 = 3, DEGREES = 35,
	THRESHOLD_PAGE = 3, ALARM_DEGREES = 75,
};

static void put_name(u8 *to, const char *name)
{
	memset(to, ' ', NAME_BYTES);
	memcpy(to, name, MIN(strlen(name), NAME_BYTES));
}

static void put_sum(u8 *id, size_t first, size_t at)
{
	for (size_t i = first; i < at; i++)
		id[at] += id[i];
}

static void identify(const struct port *port, u8 *id, bool sfp)
{
	g_autofree char *serial = g_strdup_printf("%012" PRIX64, port_burned_mac(port));

	id[ID_TYPE] = sfp ? TYPE_SFP : TYPE_QSFP_PLUS;
	id[ID_CONNECTOR] = COPPER_PIGTAIL;
	id[ID_COMPLIANCE] = sfp ? 0 : COMPLIES_40G_CR4;
	id[ID_RATE] = RATE_10G;
	id[ID_COPPER_METRES] = 1;
	put_name(id + ID_VENDOR, "Model");
	put_name(id + ID_PART, sfp ? "SFP-CABLE" : "QSFP-CABLE");
	put_name(id + ID_SERIAL, serial);
	if (sfp) {
		id[ID_SFP_DIAGNOSTICS] = HAS_DIAGNOSTICS;
		id[ID_SFP_REVISION] = SFF_8472_REV_10_2;
	}
	put_sum(id, 0, ID_BASE_SUM);
	put_sum(id, ID_BASE_SUM + 1, ID_EXTENDED_SUM);
}

/* A QSFP's page chooses its upper half. The later pages hold only one alarm threshold. */
static void fill(const struct port *port, bool sfp, const u8 *in, u8 *eeprom)
{
	if (!sfp) {
		eeprom[ID_TYPE] = TYPE_QSFP_PLUS;
		eeprom[QSFP_TEMPERATURE] = DEGREES;
		if (!get(in, INFO_PAGE))
			identify(port, eeprom + UPPER_HALF, false);
		if (get(in, INFO_PAGE) == THRESHOLD_PAGE)
			eeprom[UPPER_HALF] = ALARM_DEGREES;
	} else if (get(in, INFO_ADDRESS) == FIRST_ADDRESS) {
		identify(port, eeprom, true);
	} else {
		eeprom[SFP_TEMPERATURE] = DEGREES;
	}
}

static u8 find_fault(u64 module, const u8 *in)
{
	static const u8 absences[] = {
		[MODULE_NO_EEPROM] = NO_EEPROM, [MODULE_NO_CABLE] = NO_CABLE,
		[MODULE_NO_CAGE] = NO_CAGE,
	};
	u32 address = get(in, INFO_ADDRESS), length = get(in, INFO_LENGTH);

	if (absences[module])
		return absences[module];
	if (get(in, INFO_PAGE) > LAST_PAGE)
		return BAD_PAGE;
	if (length > MAX_READ || get(in, INFO_OFFSET) + length > EEPROM_BYTES)
		return BAD_RANGE;
	if (address != FIRST_ADDRESS && (address != SECOND_ADDRESS || module != MODULE_SFP))
		return BAD_ADDRESS;
	return 0;
}

enum mad_status sma_module_info(struct hca *hca, const struct mad_request *request)
{
	u64 module = totals_of(hca, request->port)->module;
	u8 fault = find_fault(module, request->in), eeprom[EEPROM_BYTES] = {};

	if (request->set)
		return MAD_UNSUPPORTED;
	if (fault)
		return fault << 8;
	fill(request->port, module == MODULE_SFP, request->in, eeprom);
	memcpy(request->out, request->in, field_offset(INFO_DATA));
	memcpy(field_bytes(request->out, INFO_DATA), eeprom + get(request->in, INFO_OFFSET),
	       get(request->in, INFO_LENGTH));
	return MAD_OK;
}

static void create(struct hca *hca)
{
	static const char *const modules[] = {
		"qsfp", "sfp", "no-eeprom", "no-cable", "no-cage", NULL
	};

	setting_register_words(hca, "module1", &hca->ethernet->totals[0].module, modules,
			       "port 1's EEPROM: qsfp, sfp, no-eeprom, no-cable or no-cage");
	setting_register_words(hca, "module2", &hca->ethernet->totals[1].module, modules,
			       "the same");
}

const struct part module_part = { .create = create };
