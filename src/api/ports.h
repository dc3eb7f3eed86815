/* The options that change a model's inputs and outputs. */
#ifndef RC_API_PORTS_H
#define RC_API_PORTS_H

#include "api/options.h"

/* Applies --freeze-inputs, --outputs, --inputs and --keep, to a model not yet inferred. */
void rc_edit_ports(rc_model *model, const rc_options *options);

/* For after --outputs, once the model has been inferred. */
void rc_warn_of_untyped_outputs(const rc_model *model);

/* The inputs whose initializer is only a default. */
size_t rc_count_overridable(const rc_model *model);

/* The index of the model's input of that name. Fails as the next function does if there is none. */
size_t rc_require_input(const rc_model *model, rc_str name);
/* Fails with RC_ERROR_ARGUMENT: the model has no `kind`, such as "input", named `guess.word`. */
_Noreturn void rc_fail_unknown_name(const rc_model *model, const char *kind, rc_suggestion guess);

#endif
