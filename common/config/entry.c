#include "config/entry.h"

errand_status fail_at(const char *origin, const struct place *place) {
    g_autofree char *path = place ? place_path(place) : g_strdup("");
    return errand_fail(ERRAND_INVALID, "%s%s%s%s%s", origin ? origin : "", origin ? ": " : "", path,
                       *path ? ": " : "", errand_last_error());
}

errand_status entry_fail(const struct entry *entry, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    errand_fail(ERRAND_INVALID, "%s", message);

    struct place place = {.scope = entry->scope};
    g_strlcpy(place.name, entry->name, sizeof place.name);
    g_strlcpy(place.key, key, sizeof place.key);
    const struct value *value = entry_value(entry, key);
    return fail_at(value ? value->origin : entry->origin, &place);
}

static const struct value *find_value(const struct entry *entry, const struct setting *setting) {
    return entry->values ? g_hash_table_lookup(entry->values, setting) : NULL;
}

const struct value *entry_value(const struct entry *entry, const char *key) {
    return find_value(entry, setting_find(entry->scope, key));
}

const char *entry_text(const struct entry *entry, const char *key) {
    const struct value *value = entry_value(entry, key);
    return value ? value->text : setting_find(entry->scope, key)->fallback;
}

void entry_fill(const struct entry *entry, void *target) {
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (setting->scope != entry->scope || setting->offset == NO_FIELD)
            continue;
        const struct value *value = find_value(entry, setting);
        const struct value fallback = {.text = (char *)setting->fallback};
        if (value || fallback.text)
            value_store(setting, value ? value : &fallback, (char *)target + setting->offset);
    }
}
