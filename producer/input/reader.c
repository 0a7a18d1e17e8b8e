#include "input/reader.h"

#include "input/json.h"
#include "input/lines.h"
#include "input/table.h"
#include "text/parse.h"

struct reader {
    const struct reader_options *options;
    struct row_sink sink;
    struct lines lines;
    GString *fields[FIELD_COUNT];
    struct table *table; /* NULL if each line is a row */
};

static errand_status take_line(const struct line *line, void *context) {
    struct reader *reader = context;
    if (reader->table)
        return table_take(reader->table, line);
    if (is_blank(line->text, line->content))
        return ERRAND_OK;

    struct row row = {.payload = line->text, .size = line->content, .line = line->number};
    errand_status status = ERRAND_OK;
    if (reader->options->format == FORMAT_JSONL)
        status = json_scan(&row, reader->options->field_names, reader->fields);
    return status == ERRAND_OK ? reader->sink.take(&row, reader->sink.context) : status;
}

struct reader *reader_create(const struct reader_options *options, struct row_sink sink) {
    struct reader *reader = g_new(struct reader, 1);
    *reader = (struct reader){.options = options, .sink = sink};
    lines_init(&reader->lines, take_line, reader);
    for (int i = 0; i < FIELD_COUNT; i++)
        reader->fields[i] = g_string_new(NULL);
    if (options->format == FORMAT_CSV || options->format == FORMAT_TSV)
        reader->table = table_create(options, sink);
    return reader;
}

void reader_destroy(struct reader *reader) {
    if (!reader)
        return;
    table_destroy(reader->table);
    for (int i = 0; i < FIELD_COUNT; i++)
        g_string_free(reader->fields[i], TRUE);
    lines_finish(&reader->lines);
    g_free(reader);
}

errand_status reader_feed(struct reader *reader, const char *text, size_t size) {
    return lines_feed(&reader->lines, text, size);
}

errand_status reader_pause(struct reader *reader) {
    return reader->table ? table_pause(reader->table) : ERRAND_OK;
}

errand_status reader_end(struct reader *reader) {
    errand_status status = lines_end(&reader->lines);
    return status == ERRAND_OK && reader->table ? table_end(reader->table) : status;
}

int64_t reader_line(const struct reader *reader) {
    int64_t row_start = reader->table ? table_line(reader->table) : 0;
    return row_start > 0 ? row_start : reader->lines.number;
}
