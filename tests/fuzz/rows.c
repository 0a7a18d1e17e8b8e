/* The producer's readers. The first byte picks a format and a place to cut the text in two, which
 * must not change the rows. */
#include "fuzz.h"
#include "input/reader.h"

static errand_status take(const struct row *row, void *rows) {
    g_string_append_len(rows, row->payload, (gssize)row->size);
    g_string_append_printf(rows, "|%s\n", row->fields[FIELD_KEY] ? row->fields[FIELD_KEY] : "");
    return ERRAND_OK;
}

/* NULL if the text is refused. */
static GString *read_rows(enum format format, const char *text, size_t size, size_t cut) {
    struct reader_options options = {
        format, .field_names = {format == FORMAT_LINES || format == FORMAT_TSV ? NULL : "k"}};
    g_autoptr(GString) rows = g_string_new(NULL);
    struct reader *reader = reader_create(&options, (struct row_sink){take, .context = rows});
    bool refused = (cut > 0 && reader_feed(reader, text, cut)) ||
                   reader_feed(reader, text + cut, size - cut) || reader_end(reader);
    reader_destroy(reader);
    return refused ? NULL : g_steal_pointer(&rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data + 1;
    if (size < 2 || !g_utf8_validate_len(text, --size, NULL))
        return 0;
    enum format format = data[0] % 5;
    g_autoptr(GString) whole = read_rows(format, text, size, 0);
    g_autoptr(GString) halves = read_rows(format, text, size, data[0] / 5 % size);
    REQUIRE(whole && halves ? g_string_equal(whole, halves) : whole == halves);
    return 0;
}
