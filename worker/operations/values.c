#include "operations/values.h"

#include "text/format.h"

#include <errand/admin.h>

json_t *value_text(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *value_count(int64_t count) {
    return count == ERRAND_COUNT_UNKNOWN ? json_null() : json_integer(count);
}

json_t *value_time(int64_t unix_ms) {
    g_autofree char *text = unix_ms ? format_time(unix_ms) : NULL;
    return value_text(text);
}

/* NULL unless the bytes are UTF-8 without a NUL. A character that `shown` cuts is left out. */
static json_t *as_text(const char *bytes, size_t size, size_t shown) {
    const char *end = NULL;
    if (!g_utf8_validate_len(bytes, shown, &end) &&
        !g_unichar_validate(g_utf8_get_char_validated(end, bytes + size - end)))
        return NULL;
    return json_stringn(bytes, end - bytes);
}

static json_t *as_base64(const char *bytes, size_t size) {
    g_autofree char *text = g_base64_encode((const guchar *)bytes, size);
    return json_string(text);
}

void value_set_bytes(json_t *object, const char *name, const char *bytes, size_t size,
                     size_t limit) {
    json_t *content = NULL;
    const char *encoding = NULL;
    if (bytes) {
        size_t shown = limit ? MIN(size, limit) : size;
        content = as_text(bytes, size, shown);
        encoding = content ? "utf-8" : "base64";
        if (!content)
            content = as_base64(bytes, shown);
    }
    json_object_update_new(object, json_pack("{s:o?, s+:s?, s+:o}", name, content, name,
                                             "_encoding", encoding, name, "_size",
                                             bytes ? json_integer((json_int_t)size) : json_null()));
}

const char *member_text(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

int64_t member_integer(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

char *value_dump(const json_t *value) {
    return json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
}
