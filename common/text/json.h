/* Checks a JSON text and finds members in it, without converting its numbers: Jansson would refuse
 * those beyond 64 bits, and round a long id into its neighbour. It does not check the UTF-8. */
#pragma once

#include <stdbool.h>

enum { JSON_DEPTH_MAX = 512 };

/* A value as it is written, so a string has its quotes. */
struct json_span {
    const char *start, *end;
};

struct json_scanner {
    const char *at, *end;
    /* Told of each member of the outermost object. May be NULL. */
    void (*visit)(struct json_span name, struct json_span value, void *context);
    void *context;
    int depth;
    bool allows_nan; /* and Infinity, which Python writes although JSON has neither */
};

/* Whether a value starts at `at`, which is then just past it. */
bool json_scan_value(struct json_scanner *scanner);

/* Whether the text is one JSON value. If it is not, `at` and `depth` say where it went wrong. */
bool json_scan_text(struct json_scanner *scanner);
