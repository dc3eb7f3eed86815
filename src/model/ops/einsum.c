/* Einsum. */
#include "model/ops/einsum.h"

#include "model/ops/numeric.h"

typedef struct equation {
    rc_labels *inputs, output;
    int uses[RC_LABEL_COUNT];
    rc_dim sizes[RC_LABEL_COUNT];
} equation;

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static int count_letters(const char *term)
{
    int count = 0;
    for (; is_letter(*term) || *term == '.'; term++)
        count += *term != '.';
    return count;
}

/* Reads one term, in which "..." stands for `dots` axes, and returns what follows it. */
static const char *read_term(rc_arena *arena, const char *text, int dots, rc_labels *term)
{
    for (bool has_dots = false;;) {
        if (is_letter(*text)) {
            RC_PUSH(arena, term, (unsigned char)*text++);
        } else if (!has_dots && strncmp(text, "...", 3) == 0) {
            for (int i = dots - 1; i >= 0; i--)
                RC_PUSH(arena, term, RC_FIRST_DOT + i);
            has_dots = true;
            text += 3;
        } else {
            return text;
        }
    }
}

static const char *without_spaces(rc_arena *arena, rc_str text)
{
    char *copy = RC_NEW_ARRAY(arena, char, text.length + 1), *end = copy;
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ')
            *end++ = (char)(text.bytes[i] ? text.bytes[i] : '?');
    return copy;
}

static bool contains(rc_labels term, size_t end, int label)
{
    for (size_t i = 0; i < end; i++)
        if (term.items[i] == label)
            return true;
    return false;
}

rc_labels *rc_einsum_terms(rc_arena *arena, rc_str equation, const int64_t *ranks, size_t count)
{
    const char *text = without_spaces(arena, equation);
    rc_labels *terms = RC_NEW_ARRAY(arena, rc_labels, count + 1), *output = &terms[count];
    int uses[RC_LABEL_COUNT] = {0}, most_dots = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranks[i] < 0 || (i > 0 && *text++ != ',') ||
            ranks[i] - count_letters(text) > RC_MAX_DOTS)
            return NULL;
        int dots = (int)ranks[i] - count_letters(text);
        text = read_term(arena, text, dots, &terms[i]);
        if (terms[i].count != (size_t)ranks[i])
            return NULL;
        most_dots = MAX(most_dots, dots);
        for (size_t axis = 0; axis < terms[i].count; axis++)
            uses[terms[i].items[axis]]++;
    }
    if (strncmp(text, "->", 2) == 0) {
        text = read_term(arena, text + 2, most_dots, output);
    } else {
        read_term(arena, "...", most_dots, output);
        for (int label = 0; label < RC_FIRST_DOT; label++)
            if (uses[label] == 1)
                RC_PUSH(arena, output, label);
    }
    for (size_t i = 0; i < output->count; i++)
        if (!uses[output->items[i]] || contains(*output, i, output->items[i]))
            return NULL;
    return *text ? NULL : terms;
}

static void record_sizes(rc_call *call, equation *equation, rc_labels term, const rc_dim *dims)
{
    for (size_t i = 0; i < term.count; i++) {
        rc_dim *size = &equation->sizes[term.items[i]];
        *size = equation->uses[term.items[i]]++ ? rc_call_broadcast(call, *size, dims[i]) : dims[i];
        for (size_t earlier = 0; earlier < i; earlier++)
            if (term.items[earlier] == term.items[i])
                rc_call_unify(call, dims[earlier], dims[i]);
    }
}

/* NULL if a rank is unknown or the inputs do not fit. */
static equation *read_equation(rc_call *call)
{
    size_t count = call->input_count;
    int64_t *ranks = RC_NEW_ARRAY(call->arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        ranks[i] = call->inputs[i]->rank;
        if (ranks[i] == RC_NO_RANK || ranks[i] > RC_MAX_DOTS)
            return NULL;
    }
    rc_labels *terms =
        rc_einsum_terms(call->arena, rc_call_string(call, "equation", ""), ranks, count);
    if (!rc_require(call, terms != NULL))
        return NULL;
    equation *parsed = RC_NEW(call->arena, equation);
    parsed->inputs = terms;
    parsed->output = terms[count];
    for (size_t i = 0; i < count; i++)
        record_sizes(call, parsed, terms[i], call->inputs[i]->dims);
    return call->outcome == RC_EVALUATED ? parsed : NULL;
}

static void infer_einsum(rc_call *call)
{
    const equation *equation = read_equation(call);
    rc_dim *dims = equation ? rc_call_shape(call, 0, (int)equation->output.count) : NULL;
    for (size_t i = 0; dims && i < equation->output.count; i++)
        dims[i] = equation->sizes[equation->output.items[i]];
}

/* An operand with an axis for each label of `space`. */
static const rc_tensor *expand_to_labels(rc_arena *arena, const rc_tensor *tensor, rc_labels term,
                                         rc_labels space, const int64_t *dims)
{
    const int64_t *own = rc_strides_of(arena, tensor->rank, tensor->dims);
    int64_t *strides = RC_NEW_ARRAY(arena, int64_t, space.count);
    for (size_t i = 0; i < space.count; i++)
        for (size_t axis = 0; axis < term.count; axis++)
            if (term.items[axis] == space.items[i] && tensor->dims[axis] > 1)
                strides[i] += own[axis];
    return rc_tensor_view(arena, tensor, (int)space.count, dims, strides, 0);
}

/* The products are a derived tensor, so they are never all in memory. */
static void evaluate_einsum(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    rc_arena *arena = call->arena;
    const equation *equation = read_equation(call);
    rc_labels space = equation->output;
    for (int label = 0; label < RC_LABEL_COUNT; label++)
        if (equation->uses[label] && !contains(space, space.count, label))
            RC_PUSH(arena, &space, label);
    int rank = (int)space.count, kept = (int)equation->output.count;
    int64_t dims[RC_LABEL_COUNT], count;
    for (int i = 0; i < rank; i++)
        dims[i] = equation->sizes[space.items[i]].constant;
    int64_t limit = call->input_count > 2 ? RC_MAX_WORKING_COUNT : 16LL * RC_MAX_WORKING_COUNT;
    if (!rc_count_elements(rank, dims, &count) || count > limit ||
        count / rc_fact_count(&call->outputs[0]) > RC_MAX_WORKING_COUNT)
        return;

    const rc_tensor *products = NULL;
    for (size_t i = 0; i < call->input_count; i++) {
        const rc_tensor *factor =
            expand_to_labels(arena, call->inputs[i]->tensor, equation->inputs[i], space, dims);
        products = rc_tensor_apply(arena, &rc_map_mul, factor, products);
    }
    rc_call_return(
        call, 0,
        rc_tensor_reduce(arena, products, rc_axes_between(arena, rank, kept, rank), rc_sum));
}

const rc_family rc_einsum_family = {
    [RC_OP_Einsum] = {infer_einsum, evaluate_einsum},
};
