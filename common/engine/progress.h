/* Reports of progress wait for the dispatcher, so that no handler and not the loop waits for the
 * store. */
#pragma once

#include "engine/state.h"

/* Stores and frees what was engine->progress, which may be NULL. Its jobs must not have been
 * settled. */
void progress_store(struct backend *backend, GHashTable *reports);
