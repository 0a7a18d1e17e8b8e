/* What a response that is not a success means for a job. */
#pragma once

#include "handlers/url/client.h"
#include "job/settings.h"

#include <errand/job.h>

/* Servers often echo a request in their error page, and its URL and headers may be secrets. */
struct secrets {
    GPtrArray *words;  /* to blank out */
    bool hides_bodies; /* the URL has a user or a query, which can be echoed in too many forms */
};

/* Fails for a URL that is not a web address. Call secrets_finish() whatever it returns. */
errand_status secrets_init(struct secrets *secrets, const struct handler_settings *handler);
void secrets_finish(struct secrets *secrets);

/* The status and both ends of the body. Free it. */
char *response_describe(const struct secrets *secrets, long status, const GString *body);

void response_fail_job(const struct request *request, errand_job *job, const char *error);
