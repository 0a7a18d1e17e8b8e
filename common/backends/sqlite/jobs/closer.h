/* Closes groups. A close that fails is tried again in the background, since its caller may never
 * repeat it, and the follow-up would be lost. */
#pragma once

#include "backends/sqlite/store.h"

struct closer *closer_create(void);
/* Tries a last time, and frees the groups that it was left with. */
void closer_destroy(struct closer *closer);

/* If a close with `follow_up` fails, the closer keeps the group until it is passed in again. */
errand_status closer_close(struct closer *closer, struct store *store, const errand_group *group,
                           bool follow_up);
