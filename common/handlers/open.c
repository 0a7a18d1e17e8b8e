#include "handlers/kinds.h"

#include <errno.h>
#include <unistd.h>

static errand_status open_kind(const struct settings *settings,
                               const struct handler_settings *handler, struct runner *out) {
    switch (handler->kind) {
    case HANDLER_PLUGIN:
        return plugin_open(handler, out);
    case HANDLER_COMMAND:
        return command_open(handler, out);
    case HANDLER_PROCESS:
        return process_open(settings, handler, out);
    case HANDLER_URL:
        return url_open(handler, out);
    case HANDLER_FUNCTION:
        break;
    }
    return errand_fail(ERRAND_INVALID, "it needs a command, process, url or plugin");
}

errand_status runner_open(const struct settings *settings, const struct handler_settings *handler,
                          struct runner *out) {
    errand_status status = open_kind(settings, handler, out);
    if (status)
        return errand_fail(status, "handler %s: %s", handler->name, errand_last_error());
    return ERRAND_OK;
}

errand_status runner_check(const struct settings *settings,
                           const struct handler_settings *handler) {
    if (handler->kind == HANDLER_PLUGIN && access(handler->plugin, R_OK) != 0)
        return errand_fail(ERRAND_INVALID, "handler %s: cannot read the plugin %s: %s",
                           handler->name, handler->plugin, g_strerror(errno));
    if (handler->kind == HANDLER_PLUGIN || handler->kind == HANDLER_FUNCTION)
        return ERRAND_OK;
    struct runner runner;
    errand_status status = runner_open(settings, handler, &runner);
    if (!status)
        runner.destroy(runner.state);
    return status;
}
