/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When each thread worked, and in which phase. The slices double in width as the run goes on. */
#include "repeat/repeat.h"

#include "pub_tool_libcprint.h"
#include "pub_tool_threadstate.h"

#define SLICES 256
#define FIRST_WIDTH 16384

typedef struct {
    ULong busy[SLICES];
    UInt phases[SLICES];
} Lane;

static Lane **lanes; /* by thread */
static UInt lane_count;
static ULong width = FIRST_WIDTH;
ULong timeline_grain = FIRST_WIDTH / 4;

static void widen(void) {
    width *= 2;
    timeline_grain = width / 4;
    for (UInt thread = 0; thread < lane_count; thread++) {
        Lane *lane = lanes[thread];
        for (UInt i = 0; lane && i < SLICES; i += 2) {
            ULong first = lane->busy[i], second = lane->busy[i + 1];
            lane->busy[i] = lane->busy[i + 1] = 0;
            lane->busy[i / 2] = first + second;
            lane->phases[i / 2] = lane->phases[i + (second > first)];
        }
    }
}

void timeline_add(ThreadId thread, ULong from, ULong to, Int phase) {
    if (from >= to || (Long)from < 0) return;
    if (!lanes) lanes = VG_(calloc)("counter.lanes", VG_N_THREADS, sizeof(Lane *));
    if (!lanes[thread]) lanes[thread] = VG_(calloc)("counter.lanes", 1, sizeof(Lane));
    lane_count = VG_MAX(lane_count, thread + 1);
    while (to > width * SLICES) widen();
    Lane *lane = lanes[thread];
    for (ULong i = from / width; i * width < to; i++) {
        ULong part = VG_MIN(to, (i + 1) * width) - VG_MAX(from, i * width);
        if (2 * part >= lane->busy[i]) lane->phases[i] = phase;
        lane->busy[i] += part;
    }
}

void timeline_report(void) {
    for (UInt thread = 0; thread < lane_count; thread++) {
        const Lane *lane = lanes[thread];
        if (!lane) continue;
        HChar text[SLICES * 16] = "", *end = text;
        ULong work = 0;
        UInt used = SLICES;
        while (used && !lane->busy[used - 1]) used--;
        for (UInt i = 0; i < used; i++) {
            work += lane->busy[i];
            end += VG_(sprintf)(end, " %llu %u", lane->busy[i] * 100 / width, lane->phases[i]);
        }
        if (used) report_line("lane %llu %llu%s", work, width, text);
    }
}

void timeline_clear(void) {
    for (UInt thread = 0; thread < lane_count; thread++)
        if (lanes[thread]) VG_(memset)(lanes[thread], 0, sizeof(Lane));
    timeline_grain = (width = FIRST_WIDTH) / 4;
}
