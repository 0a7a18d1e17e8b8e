/* Works out what to ask the store for. Both need the engine's lock. */
#pragma once

#include "engine/trials.h"

/* Fills in a claim for each station. `progressed`: a job has finished since the last round. */
void claims_ask(struct engine *engine, struct trials *trials, struct claim *claims, bool progressed,
                int64_t now_ms);

/* Hands what the store answered to the stations. */
void claims_receive(struct engine *engine, struct trials *trials, struct claim *claims,
                    int64_t now_ms);
