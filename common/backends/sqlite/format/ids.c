#include "backends/sqlite/format/ids.h"

#include "job/id.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

enum { TAG_DIGITS = 8, DIGIT_BITS = 5 };

static const char digits[] = "0123456789bcdefghjkmnpqrstuvwxyz";

/* It comes from the kernel each time, because a snapshot of a running machine would also put back
 * a generator in this process. */
int64_t id_draw_tag(struct db *db) {
    uint64_t random = 0;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        db_fail(db, ERRAND_UNAVAILABLE, "no random numbers: %s", g_strerror(errno));
    return 1 + (int64_t)(random % ((UINT64_C(1) << TAG_DIGITS * DIGIT_BITS) - 1));
}

void id_format(errand_id *id, struct job_name name) {
    char *end = id->text;
    if (name.tag) {
        for (int i = TAG_DIGITS - 1; i >= 0; i--)
            *end++ = digits[name.tag >> i * DIGIT_BITS & ((1 << DIGIT_BITS) - 1)];
        *end++ = '-';
    }
    end = id_write_number(end, queue_of(name.job));
    *end++ = '-';
    id_write_number(end, name.job - queue_start(queue_of(name.job)));
}

void id_write(struct id_writer *writer, errand_id *id, struct job_name name) {
    char *digit = &writer->id.text[writer->last_digit];
    if (name.job == writer->last.job + 1 && name.tag == writer->last.tag && *digit != '9') {
        ++*digit;
    } else {
        writer->id = (errand_id){0};
        id_format(&writer->id, name);
        writer->last_digit = strlen(writer->id.text) - 1;
    }
    writer->last = name;
    *id = writer->id;
}

struct job_name id_parse(const errand_id *id) {
    const char *text = id->text;
    int64_t tag = 0;
    if (strspn(text, digits) == TAG_DIGITS && text[TAG_DIGITS] == '-') {
        for (int i = 0; i < TAG_DIGITS; i++)
            tag = tag << DIGIT_BITS | (strchr(digits, text[i]) - digits);
        text += TAG_DIGITS + 1;
    }
    char *end;
    uint64_t queue = g_ascii_strtoull(text, &end, 10);
    uint64_t place = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : 0;
    bool valid = !*end && queue < QUEUES_MAX && place > 0 && place < (uint64_t)queue_start(1);
    return (struct job_name){valid ? queue_start((int64_t)queue) + (int64_t)place : 0, tag};
}

bool id_is_stored(struct db *db, struct job_name name) {
    return db_run(db, "SELECT tag IS ? FROM errand_jobs WHERE id = ?", number_or_null(name.tag),
                  number(name.job));
}

int64_t id_find(struct db *db, const errand_id *id) {
    struct job_name name = id_parse(id);
    return id_is_stored(db, name) ? name.job : 0;
}

void id_look_up(struct db *db, int64_t job, errand_id *id) {
    int64_t tag = db_run(db, "SELECT tag FROM errand_jobs WHERE id = ?", number(job));
    id_format(id, (struct job_name){job, tag});
}
