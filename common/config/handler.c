#include "config/build.h"

#include "config/webhook.h"
#include "job/names.h"
#include "text/suggest.h"

#include <string.h>

enum {
    ATTEMPTS_DURABLE = 25, /* with the default back-off they last 11 to 13 hours */
    ATTEMPTS_IN_MEMORY = 5,
    URL_TIMEOUT_MS = 5 * 60 * 1000,
};

static errand_status refuse_undefined(const struct entry *entry, const char *key, enum scope scope,
                                      const GPtrArray *defined) {
    g_autofree const char **names = g_new0(const char *, defined->len + 1);
    for (guint i = 0; i < defined->len; i++)
        names[i] = *(const char **)defined->pdata[i];
    const char *name = entry_text(entry, key);
    g_autofree char *hint = suggest_hint(name, names);
    return entry_fail(entry, key, "there is no \"%s\" under %s%s", name, scopes[scope].key, hint);
}

static errand_status link_handler(struct settings *settings, const struct entry *entry,
                                  struct handler_settings *handler) {
    const char *executor = entry_text(entry, "executor");
    handler->executor = find_named(settings->executors, executor);
    if (!handler->executor)
        handler->executor = borrow_executor(settings, executor);
    if (!handler->executor)
        return refuse_undefined(entry, "executor", SCOPE_EXECUTOR, settings->executors);
    const char *resource = entry_text(entry, "uses");
    handler->uses = resource ? find_named(settings->resources, resource) : NULL;
    if (resource && !handler->uses)
        return refuse_undefined(entry, "uses", SCOPE_RESOURCE, settings->resources);
    return ERRAND_OK;
}

static errand_status check_source(const struct settings *settings, const struct entry *entry) {
    bool has_topic = entry_value(entry, "topic");
    if (has_topic && settings->mode != MODE_KAFKA)
        return entry_fail(entry, "topic", "it is not available in %s mode; it needs kafka mode",
                          mode_name(settings->mode));
    if ((has_topic || entry_value(entry, "queue")) && !entry_value(entry, "start"))
        return entry_fail(entry, "",
                          "a handler that names a %s must say where it begins: \"start: oldest\" "
                          "for the jobs already there, or \"start: now\" for new ones only",
                          has_topic ? "topic" : "queue");
    return ERRAND_OK;
}

/* One bound given alone must not collide with the other's default. */
static errand_status complete_backoff(const struct entry *entry, struct handler_settings *handler) {
    if (handler->backoff_initial_ms <= handler->backoff_max_ms)
        return ERRAND_OK;
    if (!entry_value(entry, "backoff.max"))
        handler->backoff_max_ms = handler->backoff_initial_ms;
    else if (!entry_value(entry, "backoff.initial"))
        handler->backoff_initial_ms = handler->backoff_max_ms;
    else
        return entry_fail(entry, "backoff.max", "%s is below backoff.initial, which is %s",
                          entry_text(entry, "backoff.max"), entry_text(entry, "backoff.initial"));
    return ERRAND_OK;
}

static errand_status complete_code(const struct entry *entry, struct handler_settings *handler) {
    if (!handler->argv) {
        handler->kind = handler->plugin ? HANDLER_PLUGIN
                        : handler->url  ? HANDLER_URL
                                        : HANDLER_FUNCTION;
        return handler->directory ? entry_fail(entry, "directory", "it needs a command or process")
                                  : ERRAND_OK;
    }
    const struct value *command = entry_value(entry, "command");
    handler->kind = command ? HANDLER_COMMAND : HANDLER_PROCESS;

    /* The program is found from where it was written, wherever it then runs. */
    const char *written_in = (command ? command : entry_value(entry, "process"))->directory;
    g_autofree char *here = handler->directory ? g_get_current_dir() : NULL;
    if (strchr(handler->argv[0], '/')) {
        g_autofree char *program = handler->argv[0];
        handler->argv[0] = path_from(written_in ? written_in : here, program);
    }
    g_autofree char *given = handler->directory;
    handler->directory = given ? path_from(here, given) : g_strdup(written_in);
    return ERRAND_OK;
}

errand_status build_handler(struct settings *settings, const struct entry *entry) {
    struct handler_settings *handler = g_new0(struct handler_settings, 1);
    g_ptr_array_add(settings->handlers, handler);
    handler->name = g_strdup(entry->name);
    entry_fill(entry, handler);
    if (!handler->queue)
        handler->queue = g_strdup(entry->name);
    if (!entry_value(entry, "max-attempts"))
        handler->max_attempts =
            settings->mode == MODE_MEMORY ? ATTEMPTS_IN_MEMORY : ATTEMPTS_DURABLE;
    if (handler->url && !entry_value(entry, "timeout"))
        handler->timeout_ms = URL_TIMEOUT_MS;

    errand_status status = link_handler(settings, entry, handler);
    if (status == ERRAND_OK)
        status = check_source(settings, entry);
    if (status == ERRAND_OK)
        status = complete_backoff(entry, handler);
    if (status == ERRAND_OK)
        status = complete_webhook(entry, handler);
    return status == ERRAND_OK ? complete_code(entry, handler) : status;
}
