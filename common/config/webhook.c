#include "config/webhook.h"

#include <string.h>

#define LETTERS_AND_DIGITS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS
#define TOKEN_MARKS "!#$%&'*+-.^_`|~"
#define SECRET_PREFIX "whsec_"

enum {
    HEADER_VALUE_MAX = 64 * 1024,
    KEY_BYTES_MIN = 24, /* the bounds that Standard Webhooks sets */
    KEY_BYTES_MAX = 64,
};

struct header {
    char *name, *text, *origin;
};

static bool starts_with(const char *name, const char *prefix) {
    return g_ascii_strncasecmp(name, prefix, strlen(prefix)) == 0;
}

/* A bad name is not quoted: a missing space, as in {Authorization:abc}, makes the value part of
 * it. */
errand_status header_check_name(const char *name) {
    size_t length = strspn(name, LETTERS_AND_DIGITS TOKEN_MARKS);
    if (length > 0 && (name[length] == ':' || name[length] == '='))
        return errand_fail(ERRAND_INVALID, "write a colon and a space after a header's name");
    if (length == 0 || name[length] || length > HEADER_NAME_MAX)
        return errand_fail(ERRAND_INVALID, "a header's name is 1 to %d letters, digits and %s",
                           HEADER_NAME_MAX, TOKEN_MARKS);
    if (g_ascii_strcasecmp(name, "Content-Length") == 0 ||
        g_ascii_strcasecmp(name, "Transfer-Encoding") == 0 || starts_with(name, "Errand-"))
        return errand_fail(ERRAND_INVALID, "errand decides the header %s itself", name);
    return ERRAND_OK;
}

errand_status header_check_value(const char *text) {
    if (strpbrk(text, "\r\n"))
        return errand_fail(ERRAND_INVALID, "a header cannot hold a line break");
    for (const char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\t')
            return errand_fail(ERRAND_INVALID, "a header cannot hold a control character");
    if (!text[strspn(text, " \t")])
        return errand_fail(ERRAND_INVALID, "it is empty");
    if (strlen(text) > HEADER_VALUE_MAX)
        return errand_fail(ERRAND_INVALID, "it is over the limit of %d bytes", HEADER_VALUE_MAX);
    return ERRAND_OK;
}

static void header_destroy(void *data) {
    struct header *header = data;
    g_free(header->name);
    g_free(header->text);
    g_free(header->origin);
    g_free(header);
}

static gboolean is_named(const void *header, const void *name) {
    return g_ascii_strcasecmp(((const struct header *)header)->name, name) == 0;
}

void header_set(struct entry *entry, const char *name, const struct value *value) {
    if (!entry->headers)
        entry->headers = g_ptr_array_new_with_free_func(header_destroy);
    guint index;
    if (g_ptr_array_find_with_equal_func(entry->headers, name, is_named, &index))
        g_ptr_array_remove_index(entry->headers, index);
    struct header header = {g_strdup(name), g_strstrip(g_strdup(value->text)),
                            g_strdup(value->origin)};
    g_ptr_array_add(entry->headers, g_memdup2(&header, sizeof header));
}

errand_status signing_key_decode(const char *secret, GBytes **out) {
    const char *encoded =
        g_str_has_prefix(secret, SECRET_PREFIX) ? secret + strlen(SECRET_PREFIX) : "";
    size_t digits = strspn(encoded, LETTERS_AND_DIGITS "+/");
    const char *padding = digits % 4 == 2 ? "==" : digits % 4 == 3 ? "=" : "";
    if (digits == 0 || digits % 4 == 1 ||
        (encoded[digits] && strcmp(encoded + digits, padding) != 0))
        return errand_fail(ERRAND_INVALID, "it must be \"" SECRET_PREFIX "\" and then base64, as "
                                           "from: echo whsec_$(openssl rand -base64 32)");
    size_t size = digits * 3 / 4;
    if (size < KEY_BYTES_MIN || size > KEY_BYTES_MAX)
        return errand_fail(ERRAND_INVALID, "its key has %zu bytes, and must have %d to %d", size,
                           KEY_BYTES_MIN, KEY_BYTES_MAX);

    /* GLib drops a last group that is not padded. */
    g_autofree char *padded = g_strconcat(encoded, encoded[digits] ? "" : padding, NULL);
    guchar *key = g_base64_decode(padded, &size);
    *out = g_bytes_new_take(key, size);
    return ERRAND_OK;
}

static errand_status refuse_header(const struct entry *entry, const struct header *header,
                                   const char *why) {
    struct place place = {.scope = entry->scope, .key = "headers"};
    g_strlcpy(place.name, entry->name, sizeof place.name);
    g_strlcpy(place.header, header->name, sizeof place.header);
    errand_fail(ERRAND_INVALID, "%s", why);
    return fail_at(header->origin, &place);
}

errand_status complete_webhook(const struct entry *entry, struct handler_settings *handler) {
    if (handler->signing_key && !handler->url)
        return entry_fail(entry, "signing-secret", "it needs a url");
    if (!entry->headers)
        return ERRAND_OK;
    handler->headers = g_new0(char *, entry->headers->len + 1);
    for (guint i = 0; i < entry->headers->len; i++) {
        const struct header *header = entry->headers->pdata[i];
        if (!handler->url)
            return refuse_header(entry, header, "it needs a url");
        if (handler->signing_key && starts_with(header->name, "webhook-"))
            return refuse_header(entry, header,
                                 "with a signing-secret, errand sets the webhook- headers itself");
        handler->headers[i] = g_strconcat(header->name, ": ", header->text, NULL);
    }
    return ERRAND_OK;
}
