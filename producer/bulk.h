/* --from: a job for each row. */
#pragma once

#include "sender.h"
#include "source.h"

/* A regular file is checked to its end before any of it is submitted, and so is a pipe's table or
 * JSON document, unless it is slow or endless. A failure says what was
 * submitted, and how to go on. */
errand_status bulk_submit(const struct options *options, struct source *source,
                          struct sender *sender);
