#include "config/place.h"

#include "config/webhook.h"
#include "job/names.h"
#include "text/format.h"
#include "text/suggest.h"

#include <string.h>

char *usual_spelling(const char *word) {
    GString *usual = g_string_new(NULL);
    for (const char *c = word; *c; c++) {
        if (c > word && g_ascii_isupper(*c) && g_ascii_islower(c[-1]))
            g_string_append_c(usual, '-');
        g_string_append_c(usual, *c == '_' ? '-' : g_ascii_tolower(*c));
    }
    return g_string_free(usual, FALSE);
}

static char *join(const char *start, const char *end) {
    return g_strconcat(start, *start && *end ? "." : "", end, NULL);
}

char *place_path(const struct place *place) {
    g_autofree char *entry = join(scopes[place->scope].key, place->name);
    g_autofree char *setting = join(entry, place->key);
    return join(setting, place->header);
}

static bool awaits_name(const struct place *place) {
    return place->scope != SCOPE_TOP && !*place->name;
}

static bool awaits_header(const struct place *place) {
    const struct setting *setting = setting_find(place->scope, place->key);
    return setting && setting->type == TYPE_HEADER && !*place->header;
}

const struct setting *place_setting(const struct place *place) {
    return awaits_name(place) || awaits_header(place) ? NULL
                                                      : setting_find(place->scope, place->key);
}

/* If `key` lies within `group`, adds the part of it that comes next. */
static void add_next_part(GPtrArray *parts, const char *group, const char *key) {
    size_t length = strlen(group);
    if (length > 0 && (!g_str_has_prefix(key, group) || key[length++] != '.'))
        return;
    char *part = g_strndup(key + length, strcspn(key + length, "."));
    if (*part && !g_ptr_array_find_with_equal_func(parts, part, g_str_equal, NULL))
        g_ptr_array_add(parts, part);
    else
        g_free(part);
}

static char **next_parts(const struct place *place) {
    GPtrArray *parts = g_ptr_array_new();
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (setting->scope == place->scope)
            add_next_part(parts, place->key, setting->key);
        else if (place->scope == SCOPE_TOP)
            add_next_part(parts, place->key, scopes[setting->scope].key);
    }
    g_ptr_array_add(parts, NULL);
    return (char **)g_ptr_array_free(parts, FALSE);
}

char *place_choices(const struct place *place) {
    if (awaits_name(place))
        return g_strdup_printf("a name for each %s", scopes[place->scope].noun);
    if (awaits_header(place))
        return g_strdup("a name for each header");
    g_auto(GStrv) parts = next_parts(place);
    return g_strjoinv(", ", parts);
}

/* The whole path of a setting that ends in `part`, which was written in the wrong place; or NULL.
 */
static char *rightful_path(const char *part) {
    g_autofree char *ending = g_strconcat(".", part, NULL);
    for (const struct setting *setting = setting_table; *part && setting->key; setting++) {
        g_autofree char *group = g_strndup(setting->key, strcspn(setting->key, "."));
        bool is_group = strcmp(group, part) == 0;
        if (!is_group && !g_str_has_suffix(setting->key, ending))
            continue;
        struct place place = {.scope = setting->scope};
        g_strlcpy(place.name, setting->scope == SCOPE_TOP ? "" : "NAME", sizeof place.name);
        g_strlcpy(place.key, is_group ? group : setting->key, sizeof place.key);
        return place_path(&place);
    }
    return NULL;
}

static errand_status refuse_unknown(const struct place *place, const char *typed,
                                    const char *const *known) {
    /* A missing space, as in {token:abc}, makes a secret part of the key. */
    g_autofree char *start = g_strndup(typed, strcspn(typed, ":= "));
    g_autofree char *part = usual_spelling(start);
    g_autofree char *quoted = format_quoted(start);
    g_autofree char *path = place_path(place);
    g_autofree char *unknown =
        g_strdup_printf("unknown key %s%s%s", quoted, *path ? " in " : "", path);
    if (!known[0])
        return errand_fail(ERRAND_INVALID, "%s, which is a single value", unknown);
    if (g_strv_contains(known, part))
        return errand_fail(ERRAND_INVALID, "write a colon and a space after the key %s", quoted);

    const char *nearest = suggest_nearest(part, known);
    g_autofree char *rightful = rightful_path(part);
    if (nearest && !rightful)
        return errand_fail(ERRAND_INVALID, "%s; the nearest known key is \"%s\"", unknown, nearest);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    if (rightful)
        return errand_fail(ERRAND_INVALID, "%s; it belongs at %s, and the keys here are %s",
                           unknown, rightful, all);
    return errand_fail(ERRAND_INVALID, "%s; the keys here are %s", unknown, all);
}

static errand_status follow_part(struct place *place, const char *typed) {
    g_autofree char *part = usual_spelling(typed);
    g_auto(GStrv) parts = next_parts(place);
    const char *const *known = (const char *const *)parts;
    if (!g_strv_contains(known, part))
        return refuse_unknown(place, typed, known);

    g_autofree char *key = join(place->key, part);
    g_strlcpy(place->key, key, sizeof place->key);
    for (enum scope scope = SCOPE_TOP + 1; place->scope == SCOPE_TOP && scope < SCOPE_COUNT;
         scope++)
        if (strcmp(key, scopes[scope].key) == 0)
            *place = (struct place){.scope = scope};
    return ERRAND_OK;
}

static errand_status follow_name(struct place *place, const char *name) {
    errand_status status = name_check(scopes[place->scope].noun, name);
    if (status == ERRAND_OK)
        g_strlcpy(place->name, name, sizeof place->name);
    else if (place->scope == SCOPE_PROPERTY) /* name_check() may have quoted a password */
        return errand_fail(status, "each of kafka.properties is written as name: value");
    return status;
}

static errand_status follow_header(struct place *place, const char *name) {
    if (header_check_name(name) != ERRAND_OK)
        return fail_at(NULL, place);
    g_strlcpy(place->header, name, sizeof place->header);
    return ERRAND_OK;
}

/* Names may hold dots too. In "a.b.backoff.max" the name ends before the last group or setting,
 * even a misspelt one, so that the right word is blamed. */
static size_t name_length(enum scope scope, const char *path) {
    const char *dot = strrchr(path, '.');
    if (!dot || setting_find(scope, ""))
        return strlen(path);
    const char *headers = scope == SCOPE_HANDLER ? strcasestr(path, ".headers.") : NULL;
    /* A handler may be named "mail.headers", so a key in its usual spelling is not a header. */
    if (headers && !setting_find(scope, dot + 1) && !strstr(headers, ".backoff."))
        return headers - path;
    const char *earlier = memrchr(path, '.', dot - path);
    if (!earlier)
        return dot - path;

    g_autofree char *last = usual_spelling(dot + 1);
    g_autofree char *group = g_ascii_strdown(earlier + 1, dot - earlier - 1);
    g_auto(GStrv) keys = next_parts(&(struct place){.scope = scope});
    const char *const *known = (const char *const *)keys;
    const char *last_as_key = suggest_nearest(last, known);
    bool ends_in_key =
        setting_find(scope, last) || (last_as_key && suggest_is_slip(last, last_as_key));
    return (*group && suggest_nearest(group, known) && !ends_in_key ? earlier : dot) - path;
}

errand_status place_follow(struct place *place, const char *key) {
    if (awaits_name(place))
        return follow_name(place, key);
    for (;;) {
        if (awaits_header(place))
            return follow_header(place, key);
        bool is_name = awaits_name(place);
        size_t length = is_name ? name_length(place->scope, key) : strcspn(key, ".");
        g_autofree char *part = g_strndup(key, length);
        errand_status status = is_name ? follow_name(place, part) : follow_part(place, part);
        if (status != ERRAND_OK || !key[length])
            return status;
        key += length + 1;
    }
}
