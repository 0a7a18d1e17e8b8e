#include "schedules/note.h"

#include <glib.h>
#include <inttypes.h>

void note_write(const struct note *note, char text[NOTE_SIZE]) {
    g_snprintf(text, NOTE_SIZE, "%" PRIu32 " %" PRId64 " %" PRIu32 " %" PRIu32, note->rule,
               note->since_ms, note->identity[0], note->identity[1]);
}

bool note_read(const char *text, struct note *note) {
    int64_t numbers[4];
    for (size_t i = 0; text && i < G_N_ELEMENTS(numbers); i++) {
        char *end;
        numbers[i] = g_ascii_strtoll(text, &end, 10);
        text = end > text && numbers[i] >= 0 ? end : NULL;
    }
    if (text)
        *note = (struct note){
            (uint32_t)numbers[0], numbers[1], {(uint32_t)numbers[2], (uint32_t)numbers[3]}};
    return text != NULL;
}

bool note_has_identity(const struct note *note, const uint32_t identity[2]) {
    return (identity[0] && identity[0] == note->identity[0]) ||
           (identity[1] && identity[1] == note->identity[1]);
}
