/* The sizes of a model's inputs: what their names promise, and the options that bind them. */
#ifndef RC_API_SIZES_H
#define RC_API_SIZES_H

#include "api/options.h"

/* Interprets the names of the inputs' dimensions, and applies --distinct-dims, --dim and --shape.
 * The model must not have been inferred yet. Returns whether a size that the model stated was
 * replaced. */
bool rc_set_input_sizes(rc_model *model, const rc_options *options);

/* Fails with RC_ERROR_ARGUMENT if a node has a size built in that --shape replaces. */
void rc_check_replaced_sizes(const rc_model *model, const rc_options *options);

/* Copies of the inputs' facts, with more sizes bound as by --dim and --shape. They last until the
 * public call returns. Fails with RC_ERROR_ARGUMENT on an unknown name or a contradiction. */
rc_fact *rc_bound_input_facts(const rc_model *model, const rc_sizes_list *dims,
                              const rc_sizes_list *shapes);

#endif
