/* Cuts lines into rows of cells, as spreadsheets and Python's csv module do: a quote opens a cell
 * only at its start, anywhere else it is text, and what follows a closing quote joins the cell. */
#pragma once

#include "input/cell.h"
#include "input/lines.h"
#include "input/options.h"

struct dialect {
    char delimiter;
    enum quotes quotes;
    bool is_spaced; /* spaces around a cell are no part of it */
};

/* Set the first three members, and leave the rest zero. */
struct cutter {
    struct dialect dialect;
    errand_status (*take)(const struct record *record, void *context); /* blank rows too */
    void *context;

    struct record record;
    size_t capacity;
    char *unquoted; /* for cells that cannot be used where they lie */
    size_t unquoted_size, unquoted_capacity;
    GString *open;     /* the lines of a row whose quote is still open; may be NULL */
    const char *doubt; /* about the row's quotes */
};

/* Each returns the failure of `take`, or fails for a row that starts on `record.line`. */
errand_status cutter_feed(struct cutter *cutter, const struct line *line);
errand_status cutter_end(struct cutter *cutter);

bool cutter_is_mid_row(const struct cutter *cutter);
void cutter_finish(struct cutter *cutter);
