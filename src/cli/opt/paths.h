/* Questions about the paths on a command line, whose files may not exist yet. */
#ifndef RC_CLI_OPT_PATHS_H
#define RC_CLI_OPT_PATHS_H

#include <stdbool.h>

/* These two are false for NULL. */
bool rc_is_standard_stream(const char *path);
bool rc_is_same_file(const char *a, const char *b);
/* Whether it has one of the names that a model's external data is written under. */
bool rc_may_be_data_of(const char *path, const char *model);

/* By their spelling alone. */
bool rc_is_inside(const char *path, const char *folder);
/* Whether a file can be made or replaced there. If not, errno says why. */
bool rc_can_write(const char *path);

#endif
