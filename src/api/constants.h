/* --set INPUT=VALUE */
#ifndef RC_API_CONSTANTS_H
#define RC_API_CONSTANTS_H

#include "api/options.h"

/* Makes the inputs that --set names constants. Their sizes must have been bound already. */
void rc_set_constant_inputs(rc_model *model, const rc_options *options);

#endif
