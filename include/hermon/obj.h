/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The object layer: the hardware's CQs, QPs, SRQs, memory keys and multicast groups, with a
 * header for each under obj/. It knows no type of the RDMA core or the network stack.
 *
 * A client embeds a queue's structure in its own, and provides its memory and its locks. It
 * reads the members that the structure calls public, and leaves the rest to this layer.
 * Functions that take the device sleep. Those that disable or free cannot fail, and work on a
 * failed adapter too; on their return the adapter no longer touches the object's memory.
 */
#ifndef HERMON_OBJ_H
#define HERMON_OBJ_H

#include <hermon/event.h>

int hermon_objects_create(struct hermon_dev *hdev);
int hermon_objects_start(struct hermon_dev *hdev);
/* The same for a virtual function. */
int hermon_remote_objects_start(struct hermon_dev *hdev);
void hermon_objects_stop(struct hermon_dev *hdev);

#endif
