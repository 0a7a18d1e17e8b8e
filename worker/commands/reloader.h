/* Reloads the configuration at each SIGHUP, on a thread of its own. */
#pragma once

#include "cli/cli.h"
#include "http/server.h"

struct reloader;

/* From now on a SIGHUP ends nothing. One that comes before the start is acted on then. */
void reloader_catch_signal(void);

/* `check` refuses a config that the worker would not start with. `server` may be NULL. */
errand_status reloader_start(const struct cli *cli, errand *e, struct server *server,
                             errand_status (*check)(const struct cli *), struct reloader **out);

/* Waits for a reload that is under way. Returns the config that the server now has, which the
 * caller destroys after it, or NULL if there was no reload. Accepts NULL. */
errand_config *reloader_stop(struct reloader *reloader);
