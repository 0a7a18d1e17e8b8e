#include "progress.h"

#include <glib.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    REDRAW_US = 100000,
    BAR_WIDTH = 30,
};

static atomic_bool is_shown;

void progress_show(const char *activity, int64_t rows, double fraction) {
    static int64_t drawn_us;
    int64_t now_us = g_get_monotonic_time();
    if (drawn_us == 0)
        drawn_us = now_us;
    if (now_us - drawn_us < REDRAW_US)
        return;
    drawn_us = now_us;
    if (!isatty(STDERR_FILENO))
        return;

    g_autoptr(GString) line = g_string_new(ERASE_LINE);
    g_string_append_printf(line, "%-10s ", activity);
    if (fraction >= 0) {
        g_autofree char *bar = g_strnfill((gsize)(fraction * BAR_WIDTH), '#');
        g_string_append_printf(line, "[%-*s] %3d%%  ", BAR_WIDTH, bar, (int)(fraction * 100));
    }
    g_string_append_printf(line, "%" PRId64 " rows", rows);
    fputs(line->str, stderr);
    is_shown = true;
}

void progress_clear(void) {
    if (atomic_exchange(&is_shown, false))
        fputs(ERASE_LINE, stderr);
}
