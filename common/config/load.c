/* Walks a YAML document and stores each value at the place that its keys lead to. */
#include "config/document.h"
#include "config/expand.h"
#include "config/store.h"
#include "config/written.h"

#include <string.h>

/* Aliases can make a small file stand for a huge one, so each visit to a node is paid for. */
enum {
    BUDGET_BYTES = 8 * DOCUMENT_BYTES_MAX,
    NODE_BYTES = 64,
};

struct loader {
    errand_config *config;
    yaml_document_t document;
    const char *path;
    char *directory;
    GHashTable *written; /* path -> line, for what was written out and not merged in */
    size_t spent;
    int depth;
    int merges; /* being followed; what they bring may be overridden */
};

static errand_status load_node(struct loader *loader, const struct place *place,
                               const yaml_node_t *node);

static char *origin_of(const struct loader *loader, const yaml_node_t *node) {
    return g_strdup_printf("%s:%zu", loader->path, node->start_mark.line + 1);
}

/* Says where the last error lies. `place` may be NULL. */
static errand_status blame(const struct loader *loader, const yaml_node_t *node,
                           const struct place *place) {
    g_autofree char *origin = origin_of(loader, node);
    return fail_at(origin, place);
}

static errand_status refuse(const struct loader *loader, const yaml_node_t *node,
                            const struct place *place, const char *message) {
    errand_fail(ERRAND_INVALID, "%s", message);
    return blame(loader, node, place);
}

static const yaml_node_t *node_at(struct loader *loader, int index) {
    return yaml_document_get_node(&loader->document, index);
}

static bool is_plain(const yaml_node_t *node, const char *text) {
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           strcmp((const char *)node->data.scalar.value, text) == 0;
}

static bool is_null(const yaml_node_t *node) {
    return is_plain(node, "") || is_plain(node, "~") || is_plain(node, "null") ||
           is_plain(node, "Null") || is_plain(node, "NULL");
}

static errand_status pay(struct loader *loader, const yaml_node_t *node) {
    loader->spent += NODE_BYTES + (node->type == YAML_SCALAR_NODE ? node->data.scalar.length : 0);
    if (loader->spent > BUDGET_BYTES || loader->depth > DOCUMENT_DEPTH_MAX)
        return refuse(loader, node, NULL, "with its aliases written out, the config is too large");
    return ERRAND_OK;
}

/* NULL, with the error set, if the node is not text. */
static const char *text_of(struct loader *loader, const yaml_node_t *node,
                           const struct place *place) {
    if (pay(loader, node) != ERRAND_OK)
        return NULL;
    if (node->type != YAML_SCALAR_NODE) {
        refuse(loader, node, place, "text is expected here; put quotes around {...} or [...]");
        return NULL;
    }
    if (!g_str_has_prefix((const char *)node->tag, "tag:yaml.org,2002:")) {
        refuse(loader, node, place,
               "put quotes around a value that starts with !; a variable is written as ${NAME}");
        return NULL;
    }
    const char *text = (const char *)node->data.scalar.value;
    if (strlen(text) == node->data.scalar.length)
        return text;
    refuse(loader, node, place, "text cannot hold a NUL");
    return NULL;
}

static errand_status load_value(struct loader *loader, const struct place *place,
                                const yaml_node_t *node) {
    g_autofree char *origin = origin_of(loader, node);
    struct value value = {.origin = origin, .directory = loader->directory};
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++) {
            const yaml_node_t *word = node_at(loader, *item);
            bool is_placeholder = word->type == YAML_MAPPING_NODE && /* {} without its quotes */
                                  word->data.mapping.pairs.start == word->data.mapping.pairs.top;
            const char *text = is_placeholder ? "{}" : text_of(loader, word, place);
            if (!text || pay(loader, node) != ERRAND_OK)
                return ERRAND_INVALID;
            g_ptr_array_add(items, (char *)text);
        }
        g_ptr_array_add(items, NULL);
        value.items = (char **)items->pdata;
    } else if (!(value.text = (char *)text_of(loader, node, place))) {
        return ERRAND_INVALID;
    }
    return store_set_expanded(loader->config, place, &value);
}

static errand_status load_pair(struct loader *loader, struct place place, const yaml_node_t *key,
                               const yaml_node_t *value) {
    const char *written = text_of(loader, key, &place);
    if (!written)
        return ERRAND_INVALID;
    g_autofree char *text = NULL;
    if (expand_variables(&loader->config->variables, written, false, &text) != ERRAND_OK ||
        place_follow(&place, text) != ERRAND_OK)
        return blame(loader, key, NULL);
    if (loader->merges == 0 &&
        written_add(loader->written, &place, key->start_mark.line + 1) != ERRAND_OK)
        return blame(loader, key, &place);
    if (*place.name) {
        g_autofree char *origin = origin_of(loader, key);
        store_entry(loader->config, &place, origin)->is_written = true;
    }
    if (is_null(value) && place_setting(&place))
        return refuse(loader, key, &place, "it has no value");
    return load_node(loader, &place, value);
}

/* "<<: *a" or "<<: [*a, *b]", where the earlier wins. */
static errand_status merge(struct loader *loader, const struct place *place,
                           const yaml_node_t *node) {
    errand_status status = ERRAND_OK;
    loader->merges++;
    if (node->type != YAML_SEQUENCE_NODE)
        status = load_node(loader, place, node);
    else
        for (const yaml_node_item_t *item = node->data.sequence.items.top;
             status == ERRAND_OK && item > node->data.sequence.items.start; item--)
            status = load_node(loader, place, node_at(loader, item[-1]));
    loader->merges--;
    return status;
}

/* In {cron: 0,30 * * * *} the comma ends the value, and the rest is a key that has none. */
static errand_status check_commas(struct loader *loader, const struct place *place,
                                  const yaml_node_t *node) {
    const yaml_node_pair_t *first = node->data.mapping.pairs.start;
    for (const yaml_node_pair_t *pair = first; pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = node_at(loader, pair->key);
        if (pair > first && node->data.mapping.style == YAML_FLOW_MAPPING_STYLE &&
            is_plain(node_at(loader, pair->value), "") &&
            !is_null(node_at(loader, pair[-1].value)) &&
            node_at(loader, pair[-1].value)->type == YAML_SCALAR_NODE)
            return refuse(loader, key, place,
                          "a key has no value; inside {...}, put quotes around a value that has a "
                          "comma, and a space after each colon");
    }
    return ERRAND_OK;
}

static errand_status load_mapping(struct loader *loader, const struct place *place,
                                  const yaml_node_t *node) {
    const yaml_node_pair_t *first = node->data.mapping.pairs.start;
    const yaml_node_pair_t *end = node->data.mapping.pairs.top;
    errand_status status = check_commas(loader, place, node);
    for (const yaml_node_pair_t *pair = first; status == ERRAND_OK && pair < end; pair++)
        if (is_plain(node_at(loader, pair->key), "<<"))
            status = merge(loader, place, node_at(loader, pair->value));
    for (const yaml_node_pair_t *pair = first; status == ERRAND_OK && pair < end; pair++)
        if (!is_plain(node_at(loader, pair->key), "<<"))
            status =
                load_pair(loader, *place, node_at(loader, pair->key), node_at(loader, pair->value));
    return status;
}

static errand_status load_node(struct loader *loader, const struct place *place,
                               const yaml_node_t *node) {
    if (pay(loader, node) != ERRAND_OK)
        return ERRAND_INVALID;
    if (is_null(node))
        return ERRAND_OK;
    if (place_setting(place))
        return load_value(loader, place, node);
    if (node->type != YAML_MAPPING_NODE) {
        g_autofree char *choices = place_choices(place);
        bool is_misplaced = !*place->key && *place->name && setting_find(place->scope, place->name);
        errand_fail(ERRAND_INVALID, "\"key: value\" pairs are expected here (%s)",
                    is_misplaced ? "this is read as a name; indent it under one" : choices);
        return blame(loader, node, place);
    }
    loader->depth++;
    errand_status status = load_mapping(loader, place, node);
    loader->depth--;
    return status;
}

/* NULL for a pipe, whose paths are then taken from the working directory. */
static char *directory_of(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_str_has_prefix(path, "/dev/"))
        return NULL;
    g_autofree char *directory = g_path_get_dirname(path);
    return realpath(directory, NULL);
}

errand_status errand_config_load(errand_config *config, const char *path) {
    if (!config || !path)
        return errand_fail(ERRAND_INVALID, "loading needs a config and a path");
    struct loader loader = {.config = config, .path = path};
    errand_status status = document_read(path, &loader.document);
    if (status != ERRAND_OK)
        return status;

    loader.directory = directory_of(path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (loader.directory)
        g_string_append_printf(config->paths, "%s\n", absolute);
    loader.written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const yaml_node_t *root = yaml_document_get_root_node(&loader.document);
    if (root)
        status = load_node(&loader, &(struct place){.scope = SCOPE_TOP}, root);
    g_hash_table_unref(loader.written);
    free(loader.directory);
    yaml_document_delete(&loader.document);
    return status;
}
