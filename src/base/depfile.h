/* Dependency files, in the syntax that both make and ninja read. */
#ifndef RC_BASE_DEPFILE_H
#define RC_BASE_DEPFILE_H

#include "base/text.h"

/* Fails with RC_ERROR_ARGUMENT on a path that the syntax cannot hold. */
void rc_text_depfile(rc_text *text, const char *target, const char *const *sources, size_t count);

#endif
