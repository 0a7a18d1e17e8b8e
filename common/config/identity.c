#include "config/identity.h"

#include "text/digest.h"

void identify(struct settings *settings, const char *paths) {
    if (!*paths)
        return;
    g_autofree char *on_host = g_strconcat(paths, g_get_host_name(), NULL);
    settings->identity[0] = short_digest(on_host);

    /* A sum does not depend on the order in which the handlers are written. */
    for (guint i = 0; i < settings->handlers->len; i++) {
        const struct handler_settings *handler = settings->handlers->pdata[i];
        g_autofree char *with_handler = g_strconcat(paths, handler->name, NULL);
        settings->identity[1] += short_digest(with_handler);
    }
}
