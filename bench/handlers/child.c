/* A `process` handler that says each job is done, by echoing the id that opens its object. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        bool is_batch = *line == '[';
        for (char *job = line + is_batch; job; job = is_batch ? strstr(job + 1, "{\"id\":") : NULL)
            printf("%.*s}\n", (int)strcspn(job, ","), job);
        fflush(stdout);
    }
    free(line);
    return 0;
}
