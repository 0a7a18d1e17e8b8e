/* Notices, from its first line, input that is not in the format that its name or the default
 * suggests. Read as that format, it would make jobs of brackets and of a header. Each check fails
 * with a message that names the --format to give. */
#pragma once

#include "input/lines.h"

#include <stdbool.h>

errand_status disguise_check_lines(const struct line *first);
errand_status disguise_check_table(const struct line *first);

/* JSON that goes on past its line, or several values whose line ends were lost. */
bool is_json_across_lines(const struct line *line);

/* A line such as [{...}, {...}] is one job among other lines, but alone it may be a list of them.
 */
bool is_list_of_objects(const struct line *line);
errand_status disguise_refuse_list(void);
