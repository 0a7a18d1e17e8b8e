/* Finds a table's delimiter and its header from its first lines, or says why it cannot be sure. */
#pragma once

#include "input/cutter.h"

struct layout {
    struct dialect dialect;
    int64_t first_line;         /* the header's, if there is one */
    bool is_titled;             /* there is text above that line */
    bool is_settled;            /* a row that fits the header follows it */
    int64_t second_header_line; /* of a first row that looks like units or more names; or 0 */
};

/* `count` is at least 1. The layout is filled in after a doubt too, which lies on its first line.
 */
errand_status layout_find(const struct line *lines, size_t count,
                          const struct reader_options *options, struct layout *layout);
