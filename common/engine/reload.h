#pragma once

#include "engine/state.h"

/* The dispatcher's thread, without the lock. Lets a reload that is waiting go ahead, and removes
 * the handlers that one has dropped once they have finished. `has_settled`: it holds no verdict. */
void reload_between_rounds(struct engine *engine, bool has_settled);
