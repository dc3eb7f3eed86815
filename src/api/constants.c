#include "api/constants.h"

#include <math.h>

#include "api/ports.h"
#include "model/tensor/derive.h"

static _Noreturn void refuse(const rc_value *input, const char *problem)
{
    const rc_model *model = input->graph->model;
    rc_text type = {.arena = model->context->call};
    rc_fact_print(model->symbols, &input->fact, &type);
    rc_fail(model->context, RC_ERROR_ARGUMENT, "cannot set input '%s', which is %s: %s",
            rc_printable(type.arena, input->name), rc_printable(type.arena, rc_text_str(&type)),
            problem);
}

/* A tensor of one element. NULL unless the word is a value of the dtype. */
static const rc_tensor *parse_element(rc_arena *arena, rc_dtype dtype, rc_str word)
{
    const int64_t one = 1;
    if (rc_dtype_is_float(dtype)) {
        double real;
        if (!rc_parse_real(arena, word, &real))
            return NULL;
        const rc_tensor *element = rc_tensor_from_reals(arena, dtype, 1, &one, &real);
        return isfinite(*rc_tensor_reals(arena, element)) == isfinite(real) ? element : NULL;
    }
    int64_t number = rc_str_is(word, "true") || rc_str_is(word, "True");
    bool is_truth = number || rc_str_is(word, "false") || rc_str_is(word, "False");
    if (!(is_truth && dtype == RC_BOOL) && !rc_parse_int(word, &number))
        return NULL;
    const rc_tensor *element = rc_tensor_from_ints(arena, dtype, 1, &one, &number);
    return *rc_tensor_reals(arena, element) == (double)number ? element : NULL;
}

static const rc_tensor *parse_list(rc_arena *arena, const rc_value *input, rc_str words)
{
    rc_dtype dtype = input->fact.dtype;
    if (dtype != RC_BOOL && !rc_dtype_is_integer(dtype) && !rc_dtype_is_float(dtype))
        refuse(input, "only numbers and truths can be given");
    RC_VECTOR(const rc_tensor *) elements = {0};
    char separator = memchr(words.bytes, ',', words.length) ? ',' : 'x'; /* as in --shape */
    while (words.bytes) {
        rc_str word = rc_next_item(&words, separator);
        const rc_tensor *element = parse_element(arena, dtype, word);
        if (!element)
            refuse(input, rc_format(arena, "'%s' is not such a value", rc_printable(arena, word)));
        RC_PUSH(arena, &elements, element);
    }
    return rc_tensor_store(arena, rc_tensor_concat(arena, elements.items, elements.count, 0));
}

static const rc_tensor *shaped_for(rc_arena *arena, const rc_value *input, const rc_tensor *list)
{
    const rc_fact *fact = &input->fact;
    int64_t count = rc_fact_count(fact);
    if (count < 0 && fact->rank == 1)
        return list;
    if (count < 0)
        refuse(input, "its shape is not fixed; give it with --dim or --shape");
    const int64_t *shape = rc_fact_shape(arena, fact);
    if (list->count == count)
        return rc_tensor_reshape(arena, list, fact->rank, shape);
    if (list->count != 1)
        refuse(input, rc_format(arena, "it has %jd elements, not %jd", (intmax_t)count,
                                (intmax_t)list->count));
    return rc_tensor_expand(arena, rc_tensor_reshape(arena, list, 0, NULL), fact->rank, shape);
}

void rc_set_constant_inputs(rc_model *model, const rc_options *options)
{
    rc_values *inputs = &model->graph->inputs;
    rc_map seen = {.table.arena = model->context->call};
    for (size_t i = options->constants.count; i-- > 0;) { /* the last option for a name counts */
        rc_str option = options->constants.items[i];
        const char *equals = memrchr(option.bytes, '=', option.length);
        rc_str name = {option.bytes, (size_t)(equals - option.bytes)};
        if (rc_map_get(&seen, name))
            continue;
        size_t index = rc_require_input(model, name);
        rc_value *input = *rc_map_slot(&seen, name) = inputs->items[index];
        const rc_tensor *list =
            parse_list(model->arena, input, (rc_str){equals + 1, option.length - name.length - 1});
        rc_value_make_constant(input, shaped_for(model->arena, input, list));
        input->is_input = false;
        inputs->count--;
        memmove(&inputs->items[index], &inputs->items[index + 1],
                (inputs->count - index) * sizeof(rc_value *));
    }
}
