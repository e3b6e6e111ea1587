/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adapter model, as its host sees it.
 *
 * The host (QEMU, or a unit test) supplies DMA, interrupts, a clock and cables,
 * and stores PCI configuration space and the MSI-X table. The model is not
 * thread-safe: the host serialises all calls, for all adapters.
 */
#ifndef MODEL_HCA_H
#define MODEL_HCA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HCA_API_SYMBOL		"hca_api"
#define HCA_API_VERSION		4

#define HCA_NEVER		UINT64_MAX
#define HCA_MAX_PORTS		2
#define HCA_MAX_VFS		126
#define HCA_MAX_FRAME		16384

/*
 * The first byte of a frame on a cable. A host that only joins two adapters need not look.
 *
 * A signal says whether its sender's transmitter is on. That of an Ethernet port goes on with
 * the big-endian 32-bit mask of the link modes that it offers. That of an InfiniBand port may go
 * on with its struct rate_set.
 */
enum hca_frame {
	HCA_FRAME_PACKET,	/* InfiniBand, from the LRH to the VCRC */
	HCA_SIGNAL_OFF,
	HCA_SIGNAL_ON,		/* asks for an answer, since the peer's own may have been lost */
	HCA_SIGNAL_ALSO_ON,
	HCA_SIGNAL_RESTART,	/* the sender's logical state has passed through Down */
	HCA_SIGNAL_ASK,		/* from a port that is off, and senses */
	HCA_FRAME_ETHERNET,	/* with its FCS */
	HCA_FRAME_BARE,		/* Ethernet as a network back end has it: no padding and no FCS */
};

#define HCA_FCS_BYTES		4

/* Configuration space. The chain runs PM, VPD, MSI-X, Express. */
#define HCA_PCI_VENDOR		0x15b3
#define HCA_CAP_PM		0x40
#define HCA_CAP_VPD		0x48	/* 8 bytes; the model serves the contents */
#define HCA_CAP_EXPRESS		0x60
#define HCA_CAP_MSIX		0x9c
#define HCA_CAP_ARI		0x100
#define HCA_CAP_SRIOV		0x108	/* in the chain, it follows the serial number */
#define HCA_CAP_SERIAL		0x148
#define HCA_CAP_AER		0x154

/* Both BARs are 64 bits wide; only the UAR BAR is prefetchable. */
#define HCA_BAR_DCS		0
#define HCA_BAR_UAR		2
#define HCA_MSIX_TABLE		0x7c000	/* in HCA_BAR_DCS, served by the host */
#define HCA_MSIX_PBA		0x7d000

/* A virtual function has only the UAR BAR, and only the Express, MSI-X and ARI capabilities. */
#define HCA_VF_MSIX_TABLE	0x2000
#define HCA_VF_MSIX_PBA		0x3000

struct hca;

struct hca_pci_identity {
	uint16_t device;
	uint16_t subsystem;
	uint32_t class_code;	/* class, subclass and interface */
	uint8_t revision;
	uint8_t link_generation;	/* the link is always x8 */
	uint16_t msix_vectors;	/* 0: no MSI-X capability */
	bool function_reset;
	uint64_t serial;
	uint64_t dcs_bytes;
	uint64_t uar_bytes;	/* of each function */

	/* The host builds so many. The model hides those that the firmware does not offer. */
	uint16_t vfs;		/* 0: no SR-IOV capability */
	uint16_t vf_device;
	uint16_t vf_subsystem;
	uint32_t vf_class_code;
	uint16_t vf_msix_vectors;
};

struct hca_host {
	void *opaque;

	/* False if the bus refused the access. */
	bool (*dma_read)(void *opaque, uint64_t address, void *data, size_t length);
	bool (*dma_write)(void *opaque, uint64_t address, const void *data, size_t length);

	/* What the host stores at @offset of configuration space. */
	uint32_t (*config_peek)(void *opaque, unsigned int offset, unsigned int size);
	/* Apply a write, as if config_write() had allowed it. */
	void (*config_poke)(void *opaque, unsigned int offset, unsigned int size, uint32_t value);
	/* Clear the BARs, the command word, Express device and link control and MSI-X. */
	void (*config_reset)(void *opaque);

	void (*msix)(void *opaque, unsigned int vector);
	void (*intx)(void *opaque, bool asserted);

	/* Guest time in nanoseconds. A new deadline replaces the old; HCA_NEVER cancels. */
	uint64_t (*now)(void *opaque);
	void (*set_timer)(void *opaque, uint64_t deadline);

	/*
	 * Hand a frame to receive() at the far end of @port (from 1),
	 * whole and in order, or drop it if there is no cable. Calling the
	 * peer's receive() from here is allowed.
	 */
	void (*transmit)(void *opaque, unsigned int port, const void *frame, size_t length);

	/* The driver broke a rule that is not waived. */
	void (*violation)(void *opaque, const char *rule, const char *detail);
	/* Optional. One line, without its newline. */
	void (*trace)(void *opaque, const char *line);
	/* Optional. One whole record, to append to a file that starts with capture_header(). */
	void (*capture)(void *opaque, const void *record, size_t length);

	/*
	 * Needed with the option vfs. Returns what takes the place of @opaque in dma_read(),
	 * dma_write(), config_peek() and msix() for a virtual function. Those count from 1.
	 */
	void *(*vf_opaque)(void *opaque, unsigned int function);
};

struct hca_api {
	unsigned int version;

	/*
	 * @options is "NAME=VALUE,...": card (cx3 by default), name (for the
	 * trace), index (makes the GUIDs unique), seed, waive=RULE:RULE..., and
	 * whatever the control command "settings" lists. A real card's pci_id,
	 * QUERY_FW, QUERY_DEV_CAP, QUERY_PORT_1 and QUERY_PORT_2, the answers in
	 * hex, take the place of card. @host is copied, and only its clock and
	 * timer are used before this returns. On failure returns NULL and sets
	 * @error, which the caller frees with free().
	 */
	struct hca *(*create)(const struct hca_host *host, const char *options, char **error);
	void (*destroy)(struct hca *hca);
	void (*identity)(const struct hca *hca, struct hca_pci_identity *identity);

	/* Power-on or bus reset. The host resets configuration space itself. */
	void (*reset)(struct hca *hca);

	/* Returns what the guest reads, given what the host stores. */
	uint32_t (*config_read)(struct hca *hca, unsigned int offset, unsigned int size,
				uint32_t stored);
	/* Returns whether the host should go on to apply the write. */
	bool (*config_write)(struct hca *hca, unsigned int offset, unsigned int size,
			     uint32_t value);

	/* @data is in bus order. Pass each access unsplit, aligned or not. */
	void (*bar_read)(struct hca *hca, unsigned int bar, uint64_t offset, void *data,
			 unsigned int size);
	void (*bar_write)(struct hca *hca, unsigned int bar, uint64_t offset, const void *data,
			  unsigned int size);

	/* The deadline of set_timer() has come. */
	void (*timer)(struct hca *hca);
	/* Never transmits. */
	void (*receive)(struct hca *hca, unsigned int port, const void *frame, size_t length);

	/*
	 * Run one line of hca-ctl; "help" lists the commands. Always sets
	 * @reply, to lines of output or to the reason for returning false. The
	 * caller frees it with free().
	 */
	bool (*control)(struct hca *hca, const char *line, char **reply);

	const void *(*capture_header)(size_t *length);

	/* As those above, for a virtual function from 1 to the identity's vfs. */
	uint32_t (*vf_config_read)(struct hca *hca, unsigned int function, unsigned int offset,
				   unsigned int size, uint32_t stored);
	bool (*vf_config_write)(struct hca *hca, unsigned int function, unsigned int offset,
				unsigned int size, uint32_t value);
	void (*vf_bar_read)(struct hca *hca, unsigned int function, uint64_t offset, void *data,
			    unsigned int size);
	void (*vf_bar_write)(struct hca *hca, unsigned int function, uint64_t offset,
			     const void *data, unsigned int size);
};

/* The library's only exported symbol. */
extern const struct hca_api hca_api;

#endif
