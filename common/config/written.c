#include "config/written.h"

static errand_status check_rivals(GHashTable *written, const struct place *place) {
    const struct setting *setting = place_setting(place);
    for (const struct setting *rival = setting_table; setting && rival->key; rival++) {
        if (setting->rivals == RIVALS_NONE || rival->rivals != setting->rivals)
            continue;
        struct place other = *place;
        g_strlcpy(other.key, rival->key, sizeof other.key);
        g_autofree char *path = place_path(&other);
        if (g_hash_table_contains(written, path))
            return errand_fail(ERRAND_INVALID, "it cannot have both %s and %s", rival->key,
                               setting->key);
    }
    return ERRAND_OK;
}

errand_status written_add(GHashTable *written, const struct place *place, size_t line) {
    struct place folded = *place; /* the case of a header's name means nothing */
    for (char *letter = folded.header; *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    g_autofree char *path = place_path(&folded);
    size_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(written, path));
    if (earlier > 0)
        return errand_fail(ERRAND_INVALID, "this key is already set on line %zu", earlier);
    errand_status status = check_rivals(written, place);
    if (status == ERRAND_OK)
        g_hash_table_insert(written, g_steal_pointer(&path), GSIZE_TO_POINTER(line));
    return status;
}
