// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The benchmark's network traffic. Usage: traffic NAME LAPS FROM TO [VERDICT] */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "need.h"

#define PACKET_BYTES	1024
#define BURST		64
/* Of a UDP packet whose frame has 64 bytes. */
#define SHORTEST_BYTES	18
#define STREAM_BYTES	(1 << 20)

static char data[STREAM_BYTES];

static void connect_ends(int *sockets, int type, char **addresses)
{
	struct sockaddr_in ends[2];

	for (int i = 0; i < 2; i++) {
		ends[i] = (struct sockaddr_in){ AF_INET, htons(5000), { inet_addr(addresses[i]) } };
		sockets[i] = socket(AF_INET, type, 0);
		need(!bind(sockets[i], &ends[i], sizeof(ends[i])));
	}
	need(type != SOCK_STREAM || !listen(sockets[1], 1));
	need(!connect(sockets[0], &ends[1], sizeof(ends[1])));
}

static void datagrams(long laps, char **addresses, int count, long bytes)
{
	int sockets[2];

	connect_ends(sockets, SOCK_DGRAM, addresses);
	while (laps--) {
		meter(METER_START);
		for (int i = 0; i < count; i++)
			need(send(sockets[0], data, bytes, 0) == bytes);
		for (int i = 0; i < count; i++)
			need(recv(sockets[1], data, bytes, 0) == bytes);
		meter(LAP_WHOLE);
	}
}

static void packets(long laps, char **addresses)
{
	datagrams(laps, addresses, 1, PACKET_BYTES);
}

static void bursts(long laps, char **addresses)
{
	datagrams(laps, addresses, BURST, SHORTEST_BYTES);
}

static void stream(long laps, char **addresses)
{
	int sockets[2], status, from;

	connect_ends(sockets, SOCK_STREAM, addresses);
	from = accept(sockets[1], NULL, NULL);
	if (!fork()) {
		while (laps--)
			need(send(sockets[0], data, STREAM_BYTES, 0) == STREAM_BYTES);
		return;
	}
	while (laps--) {
		meter(METER_START);
		need(recv(from, data, STREAM_BYTES, MSG_WAITALL) == STREAM_BYTES);
		meter(LAP_WHOLE);
	}
	need(wait(&status) > 0 && !status);
}

/*
 * For guest/ethernet/verdicts.bpf.c, between two interfaces. A burst that is dropped ends with
 * a frame that is let through.
 */
static void verdicts(long laps, char **words)
{
	struct {
		struct ethhdr header;
		unsigned char verdict, rest[ETH_ZLEN - ETH_HLEN - 1];
	} frame = { .header.h_proto = htons(ETH_P_802_EX1) };
	int sockets[2], verdict = atoi(words[2]), returns = verdict == XDP_TX;

	memset(frame.header.h_dest, 0xff, ETH_ALEN);
	for (int i = 0; i < 2; i++) {
		struct sockaddr_ll end = {
			AF_PACKET, frame.header.h_proto, need(if_nametoindex(words[i])),
		};

		sockets[i] = socket(AF_PACKET, SOCK_RAW, 0);
		need(!bind(sockets[i], (struct sockaddr *)&end, sizeof(end)));
	}
	while (laps--) {
		meter(METER_START);
		for (int i = 1; i <= BURST; i++) {
			frame.verdict = returns || i < BURST ? verdict : XDP_PASS;
			need(send(sockets[0], &frame, sizeof(frame), 0) == sizeof(frame));
		}
		for (int i = 0; i < (returns ? BURST : 1); i++)
			need(recv(sockets[!returns], data, sizeof(data), 0) == sizeof(frame));
		meter(LAP_WHOLE);
	}
}

static const struct {
	const char *name;
	void (*run)(long laps, char **words);
} works[] = {
	{ "packets", packets }, { "bursts", bursts }, { "stream", stream }, { "verdicts", verdicts },
};

int main(int argc, char **argv)
{
	need(argc > 4);
	prepare_meter();
	for (size_t i = 0; i < sizeof(works) / sizeof(*works); i++)
		if (!strcmp(works[i].name, argv[1])) {
			works[i].run(atol(argv[2]), argv + 3);
			return 0;
		}
	errx(2, "no work is called %s", argv[1]);
}
