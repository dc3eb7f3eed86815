/* The options that change a model's inputs and outputs. */
#ifndef RC_API_PORTS_H
#define RC_API_PORTS_H

#include "api/options.h"

/* Applies --freeze-inputs, --dim, --shape, --outputs and --keep, to a model not yet inferred. */
void rc_edit_ports(rc_model *model, const rc_options *options);

/* For after --outputs, once the model has been inferred. */
void rc_warn_of_untyped_outputs(const rc_model *model);

/* The inputs whose initializer is only a default. */
size_t rc_count_overridable(const rc_model *model);

#endif
