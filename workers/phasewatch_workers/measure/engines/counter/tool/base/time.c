/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's times as nanoseconds, which stop at MAX_NS and never wrap. */
#include "base/base.h"

#include "pub_tool_aspacemgr.h"

ULong to_ns(ULong seconds, ULong ns) {
    return seconds >= MAX_NS / NS_PER_S ? MAX_NS : add_ns(seconds * NS_PER_S, ns);
}

ULong timespec_ns(const struct vki_timespec *time) { return to_ns(time->tv_sec, time->tv_nsec); }

struct vki_timespec to_timespec(ULong ns) {
    return (struct vki_timespec){ns / NS_PER_S, ns % NS_PER_S};
}

Bool holds_time(const void *address, UInt access) {
    const struct vki_timespec *time = address;
    return time && VG_(am_is_valid_for_client)((Addr)time, sizeof *time, access)
           && time->tv_sec >= 0 && (ULong)time->tv_nsec < NS_PER_S;
}
