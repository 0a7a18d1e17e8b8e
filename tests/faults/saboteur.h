/* A library that is preloaded into the programs, to make the disk, the clock and the network fail
 * as a shared file of switches says. saboteur.py is the other side. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct switches {
    _Atomic int64_t write_error; /* an SQLite code, or 0 */
    _Atomic int64_t sync_error;
    _Atomic int64_t sync_hangs;
    _Atomic int64_t read_error;
    _Atomic int64_t clock_offset_s;
    _Atomic int64_t cut_pid; /* the process that has lost its network, or 0 */
};

extern const struct switches *switches;
