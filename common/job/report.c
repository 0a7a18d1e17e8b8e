#include "job/report.h"

static bool is_wanted(const struct settings *settings, errand_level level) {
    return settings->listener && level >= settings->listener_level;
}

ERRAND_PRINTF(3, 0)
static void tell(const struct settings *settings, errand_event event, const char *format,
                 va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    event.message = message;
    settings->listener(&event, settings->listener_context);
}

void report(const struct settings *settings, errand_level level, const char *name,
            const char *format, ...) {
    if (!is_wanted(settings, level))
        return;
    va_list arguments;
    va_start(arguments, format);
    tell(settings, (errand_event){.level = level, .name = name}, format, arguments);
    va_end(arguments);
}

void report_handler(const struct settings *settings, errand_level level, const char *name,
                    const char *handler, const char *format, ...) {
    if (!is_wanted(settings, level))
        return;
    va_list arguments;
    va_start(arguments, format);
    tell(settings, (errand_event){.level = level, .name = name, .handler = handler}, format,
         arguments);
    va_end(arguments);
}

void report_job(const struct settings *settings, errand_level level, const char *name,
                const errand_job *job, const char *format, ...) {
    if (!is_wanted(settings, level))
        return;
    errand_event event = {.level = level,
                          .name = name,
                          .handler = job->handler->name,
                          .id = job->submitted.id.text,
                          .attempt = job->attempts_spent + job->attempt.started,
                          .traceparent = job->submitted.traceparent};
    va_list arguments;
    va_start(arguments, format);
    tell(settings, event, format, arguments);
    va_end(arguments);
}
