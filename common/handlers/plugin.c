/* A handler in a shared object. */
#include "handlers/kinds.h"

#include <dlfcn.h>

#define LOOK_UP(library, name) ((__typeof__(&(name)))dlsym(library, #name))

struct plugin {
    void *library;
    void *context;
    struct runner runner;
};

static bool start_call(struct call *call, void *state) {
    const struct plugin *plugin = state;
    return plugin->runner.start(call, plugin->runner.state);
}

static void destroy(void *state) {
    struct plugin *plugin = state;
    void (*close_plugin)(void *) = LOOK_UP(plugin->library, errand_plugin_close);
    if (close_plugin)
        close_plugin(plugin->context);
    plugin->runner.destroy(plugin->runner.state);
    dlclose(plugin->library);
    g_free(plugin);
}

static errand_status start(struct plugin *plugin, const struct handler_settings *handler) {
    errand_handler one = LOOK_UP(plugin->library, errand_plugin_handle);
    errand_batch_handler many = LOOK_UP(plugin->library, errand_plugin_handle_batch);
    if (!one && !many)
        return errand_fail(ERRAND_INVALID,
                           "%s defines neither errand_plugin_handle nor errand_plugin_handle_batch",
                           handler->plugin);

    errand_status (*open_plugin)(const char *, void **) =
        LOOK_UP(plugin->library, errand_plugin_open);
    errand_fail(ERRAND_OK, "it gave no reason");
    if (open_plugin && open_plugin(handler->name, &plugin->context))
        return errand_fail(ERRAND_INVALID, "%s did not open: %s", handler->plugin,
                           errand_last_error());

    if (many && (!one || handler->batch > 1))
        plugin->runner = runner_for_batch_function(many, plugin->context);
    else
        plugin->runner = runner_for_function(one, plugin->context);
    return ERRAND_OK;
}

errand_status plugin_open(const struct handler_settings *handler, struct runner *out) {
    /* Given a bare name, dlopen() would search the system's libraries. The code stays loaded for
     * good, since threads that outlive the handler may still run its thread-local destructors. */
    g_autofree char *path = g_canonicalize_filename(handler->plugin, NULL);
    struct plugin plugin = {.library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)};
    if (!plugin.library)
        return errand_fail(ERRAND_INVALID, "cannot load the plugin: %s", dlerror());

    errand_status status = start(&plugin, handler);
    if (status) {
        dlclose(plugin.library);
        return status;
    }
    *out = (struct runner){.start = start_call, destroy, g_memdup2(&plugin, sizeof plugin)};
    return ERRAND_OK;
}
