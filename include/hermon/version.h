/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The version of the module, and also of the packages and hermonctl, which read this file. */
#ifndef HERMON_VERSION_H
#define HERMON_VERSION_H

#define HERMON_VERSION "1.1"

#endif
