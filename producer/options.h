/* The producer's command line, checked. */
#pragma once

#include "cli/cli.h"
#include "input/reader.h"

#include <errand/errand.h>

/* Each flag's text; NULL if it was not given. */
struct flags {
    char *from, *key, *unique, *delay, *at, *priority, *then, *traceparent, *tracestate;
    char *encoding, *skip;
    char *format, *key_field, *unique_field, *rows_in; /* READER_OPTIONS */
    char *delimiter, *header_line, *columns, *quotes, *odd_rows;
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
