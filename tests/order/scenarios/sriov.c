// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A virtual function, with the driver at both ends: commands through the channel, and MADs
 * between the guest's proxy and the host's tunnel. The scenario takes the place of the real QP1.
 */
#include <rdma/ib_sa.h>
#include <hermon/hw/sa.h>

#include "../../../src/pci/adapter.h"
#include "consumer.h"

#define TUNNEL_SLOTS	256
#define PROXY_SLOTS	32
/* The switch gives the wire no more of one function's MADs at a time. */
#define WIRE_SLOTS	16
#define MOMENT		(10 * US)

static struct ib_qp *qp;
static struct ib_ah *ah;
static void *departing;
static struct ib_mad last_departure;
/* Each MAD has its number in its direction. */
static u32 asked, departed, answered, arrived;
static struct list buffers[PROXY_SLOTS];

static struct hermon_dev *this_function(void)
{
	return &((struct hermon_adapter *)pci_driver_data())->hdev;
}

static struct ib_mad numbered_mad(u8 method, u64 function, u32 number)
{
	struct ib_mad mad = {
		.mad_hdr = {
			.mgmt_class = IB_MGMT_CLASS_DEVICE_MGMT, .method = method,
			.tid = cpu_to_be64(function << 56 | number),
		},
	};

	/* Each word that differs from the last lap's costs a run. */
	mad.data[IB_MGMT_MAD_DATA - 1] = number % U8_MAX + 1;
	return mad;
}

static int depart(struct hermon_wire *wire, const struct hermon_departure *departure,
		  const struct ib_mad *mad, void *cookie)
{
	struct ib_mad due = numbered_mad(IB_MGMT_METHOD_GET, GUEST, departed);

	departing = cookie;
	last_departure = *mad;
	if (mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_ADM)
		return 0;
	expect(hw_get(&departure->av.address, ADDRESS_LID) == the_address.ib.dlid);
	expect(!memcmp(mad, &due, sizeof(due)));
	departed++;
	return 0;
}

static void free_wire_slots(int count)
{
	task_move(HOST);
	while (count--)
		hermon_switch_sent(departing);
	task_move(GUEST);
}

/* As a subnet manager and its administrator: until then, the guest's port is down. */
static void grant_guid(void)
{
	struct ib_sa_mad *mad = (void *)&last_departure;
	struct hw_guid_record *record = (void *)mad->data;

	eventually(departing);
	hermon_switch_sent(departing);
	set_attribute(IB_SMP_ATTR_GUID_INFO, record->guids, sizeof(record->guids));
	mad->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	expect(hermon_switch_receive(this_function(), IB_PORT, &(struct ib_wc){}, NULL,
				     &last_departure));
	sleep_for(PATIENCE);
}

static void start_guest(void)
{
	static struct hermon_wire wire = { depart };

	pci_plug("vfs=1,ports=1", true);
	pci_enable_guest();
	pci_probe();
	hermon_switch_connect(this_function(), IB_PORT, &wire);
	activate_port();
	grant_guid();
	task_move(GUEST);
	pci_probe();
	eventually(the_ibdev);
	the_pd = new_pd(NULL);
}

/* MAD_IFC has both mailboxes. The last command has left another attribute in each. */
static void query(void)
{
	union hw_smp_data data;

	expect(!hermon_smp_get(hermon_port(this_function(), IB_PORT), IB_SMP_ATTR_PKEY_TABLE, 0,
			       &data));
	expect(be16_to_cpu(data.pkeys[0]) == IB_DEFAULT_PKEY_FULL);
}

static void wake_worker(void)
{
	task_move(HOST);
	sleep_for(MS);
	expect(!hermon_vf_set(this_function(), 0, IB_PORT, VF_LINK_STATE,
			      &(struct hermon_vf_settings){}));
}

/* The channel has been armed meanwhile, so no command comes between the reply and the next look. */
static void query_slowly(void)
{
	unsigned long writes = card_control("get function1.dma.writes");

	card_control("delay-command ACCESS_MEM 20");
	task_start(wake_worker);
	query();
	sleep_for(PATIENCE);
	/* The output mailbox and the virtual HCR. */
	expect(card_control("get function1.dma.writes") == writes + 2);
}

SCENARIO(virtual_commands)
{
	start_guest();
	explore("with both mailboxes", query);
	explore("a slow one is served once", query_slowly);
}

static void ask(void)
{
	struct ib_mad mad = numbered_mad(IB_MGMT_METHOD_GET, 0, asked++);
	struct ib_ud_wr wr = {
		.wr.opcode = IB_WR_SEND, .ah = ah, .remote_qpn = 1, .remote_qkey = IB_QP1_QKEY,
	};
	/* In two pieces, as the RDMA core sends it. */
	struct list data = empty_list(2, sizeof(mad) / 2);

	for (int i = 0; i < data.count; i++)
		memcpy(shared_cpu(data.sges[i].addr), (void *)&mad + i * sizeof(mad) / 2,
		       sizeof(mad) / 2);
	post_send(qp, &wr.wr, &data);
}

static void answer(void)
{
	struct ib_mad mad = numbered_mad(IB_MGMT_METHOD_GET_RESP, GUEST, answered);
	struct ib_wc wc = { .src_qp = 1, .slid = ++answered };

	task_move(HOST);
	expect(hermon_switch_receive(this_function(), IB_PORT, &wc, NULL, &mad));
	task_move(GUEST);
}

static void take_answer(void)
{
	struct ib_mad due = numbered_mad(IB_MGMT_METHOD_GET_RESP, 0, arrived), mad;
	struct list *buffer = &buffers[arrived % PROXY_SLOTS];
	struct ib_wc wc;

	await(qp->recv_cq, 1, &wc);
	expect(wc.src_qp == 1 && wc.slid == ++arrived);
	memcpy(&mad, shared_cpu(buffer->sges[0].addr) + sizeof(struct ib_grh), sizeof(mad));
	expect(!memcmp(&mad, &due, sizeof(mad)));
	*buffer = empty_list(1, sizeof(struct ib_grh) + sizeof(mad));
	post_recv(qp, buffer);
}

/* In pairs, so that the first doorbell makes the adapter read ahead into the second WQE. */
static void both_ways(void)
{
	ask();
	ask();
	await(qp->send_cq, 2, NULL);
	eventually(departed == asked);
	free_wire_slots(2);
	answer();
	answer();
	take_answer();
	take_answer();
}

/* The tunnel is full, and the guest's next MAD is on its way when the host frees a slot. */
static void reuse_tunnel_slot(void)
{
	ask();
	free_wire_slots(1);
	sleep_for(MOMENT);
	await(qp->send_cq, 1, NULL);
	while (departed < asked) {
		u32 before = departed;

		free_wire_slots(1);
		eventually(departed > before);
	}
}

/* The same for the proxy, whose slots have a header that the driver reads. */
static void reuse_proxy_slot(void)
{
	answer();
	take_answer();
	sleep_for(MOMENT);
	while (arrived < answered)
		take_answer();
}

static void create_proxy(void)
{
	qp = new_qp((struct ib_qp_init_attr){ .qp_type = IB_QPT_GSI }, NULL);
}

SCENARIO(virtual_management_datagrams)
{
	start_guest();
	explore("the host makes the tunnel and arms its CQ", create_proxy);
	ah = new_object(ib_ah);
	ah->pd = the_pd;
	expect(!verbs.create_ah(ah, &(struct rdma_ah_init_attr){ .ah_attr = &the_address }, NULL));
	for (int i = 0; i < PROXY_SLOTS; i++) {
		buffers[i] = empty_list(1, sizeof(struct ib_grh) + sizeof(struct ib_mad));
		post_recv(qp, &buffers[i]);
	}
	explore("on the first lap", both_ways);
	while (asked < TUNNEL_SLOTS)
		both_ways();
	explore("in used slots", both_ways);

	for (int i = 0; i < WIRE_SLOTS + TUNNEL_SLOTS; i++) {
		ask();
		await(qp->send_cq, 1, NULL);
		sleep_for(MOMENT);
	}
	look_for_races("the adapter reuses the tunnel's slot as soon as it may", reuse_tunnel_slot);
	for (int i = 0; i < PROXY_SLOTS; i++) {
		answer();
		sleep_for(MOMENT);
	}
	look_for_races("the adapter reuses the proxy's slot as soon as it may", reuse_proxy_slot);
}
