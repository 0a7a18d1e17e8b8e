/* Tells the application's listener, if it wants to know. */
#pragma once

#include "job/job.h"

void report(const struct settings *settings, errand_level level, const char *name,
            const char *format, ...) ERRAND_PRINTF(4, 5);

void report_handler(const struct settings *settings, errand_level level, const char *name,
                    const char *handler, const char *format, ...) ERRAND_PRINTF(5, 6);

void report_job(const struct settings *settings, errand_level level, const char *name,
                const errand_job *job, const char *format, ...) ERRAND_PRINTF(5, 6);
