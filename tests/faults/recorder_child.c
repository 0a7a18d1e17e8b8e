/* The handler under test as a child: `recorder-child PAYLOAD` is a command, and `recorder-child` a
 * process. $WORKER_PID names the worker. */
#include "recorder.h"

enum { ID_SIZE = 64 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    if (!value)
        abort();
    return value;
}

/* Enough to read the harness's payloads out of a JSON string. */
static void remove_backslashes(char *text) {
    for (const char *from = text; (*text = *from); from++)
        text += *from != '\\';
}

static void serve_lines(struct run run) {
    for (char line[1024], id[ID_SIZE]; fgets(line, sizeof line, stdin);) {
        remove_backslashes(line);
        sscanf(after(line, "\"id\":\""), "%63[^\"]", id);
        run.id = id;
        run.attempt = number_after(line, "\"attempt\":");
        run.payload = after(line, "\"payload\":");
        bool succeeded = behave_in_isolation(run);
        printf("{\"id\":\"%s\"%s}\n", id, succeeded ? "" : ",\"error\":\"as it was told\"");
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    if (!open_runs())
        abort();
    struct run run = {.worker = strtol(variable("WORKER_PID"), NULL, 10)};
    if (argc == 1) {
        serve_lines(run);
        return 0;
    }
    run.id = variable("ERRAND_JOB_ID");
    run.attempt = strtol(variable("ERRAND_ATTEMPT"), NULL, 10);
    run.payload = argv[1];
    return !behave_in_isolation(run);
}
