#include "handlers/kinds.h"

#include <errno.h>
#include <unistd.h>

static errand_status open_kind(struct runner_setup setup, struct runner *out) {
    switch (setup.handler->kind) {
    case HANDLER_PLUGIN:
        return plugin_open(setup.handler, out);
    case HANDLER_COMMAND:
        return command_open(setup, out);
    case HANDLER_PROCESS:
        return process_open(setup, out);
    case HANDLER_URL:
        return url_open(setup, out);
    case HANDLER_FUNCTION:
        break;
    }
    return errand_fail(ERRAND_INVALID, "it needs a command, process, url or plugin");
}

errand_status runner_open(struct runner_setup setup, struct runner *out) {
    errand_status status = open_kind(setup, out);
    if (status)
        return errand_fail(status, "handler %s: %s", setup.handler->name, errand_last_error());
    return ERRAND_OK;
}

errand_status runner_check(const struct settings *settings,
                           const struct handler_settings *handler) {
    if (handler->kind == HANDLER_PLUGIN && access(handler->plugin, R_OK) != 0)
        return errand_fail(ERRAND_INVALID, "handler %s: cannot read the plugin %s: %s",
                           handler->name, handler->plugin, g_strerror(errno));
    if (handler->kind == HANDLER_PLUGIN || handler->kind == HANDLER_FUNCTION)
        return ERRAND_OK;
    struct loop *loop = loop_create();
    struct runner runner;
    errand_status status = runner_open((struct runner_setup){settings, handler, loop}, &runner);
    if (!status)
        runner.destroy(runner.state);
    loop_destroy(loop);
    return status;
}
