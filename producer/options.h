/* The producer's command line, checked. */
#pragma once

#include "cli/cli.h"
#include "input/reader.h"

#include <errand/errand.h>

/* Each flag's text; NULL if it was not given. */
struct flags {
    char *from, *key, *key_field, *unique, *unique_field, *delay, *at, *priority, *then;
    char *traceparent, *tracestate, *format, *encoding, *delimiter, *header_line, *skip;
    char *wait; /* the handler, or "" */
    gboolean outbox;
};

struct options {
    struct cli cli;
    struct flags flags;
    const char *payload;    /* NULL with --from */
    errand_request request; /* what every job shares */
    struct reader_options reader;
    int64_t skip;
    const char *awaited_handler; /* NULL: whichever the queue has */
    bool is_memory;
};

/* Call options_finish() whatever it returns. */
errand_status options_init(struct options *options, int argc, char **argv);
void options_finish(struct options *options);
