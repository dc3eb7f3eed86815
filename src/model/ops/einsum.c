/* Einsum. */
#include "model/ops/numeric.h"

/* A label is a letter's code, or one of the axes that "..." stands for, counted from the last. */
enum { FIRST_DOT = 128, MAX_DOTS = 32, LABEL_COUNT = FIRST_DOT + MAX_DOTS };

typedef RC_VECTOR(int) labels;

typedef struct equation {
    labels *inputs, output;
    int dots; /* the most that any input has */
    int uses[LABEL_COUNT];
    rc_dim sizes[LABEL_COUNT];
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
static const char *read_term(rc_arena *arena, const char *text, int dots, labels *term)
{
    for (bool has_dots = false;;) {
        if (is_letter(*text)) {
            RC_PUSH(arena, term, (unsigned char)*text++);
        } else if (!has_dots && strncmp(text, "...", 3) == 0) {
            for (int i = dots - 1; i >= 0; i--)
                RC_PUSH(arena, term, FIRST_DOT + i);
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

static void record_sizes(rc_call *call, equation *equation, labels term, const rc_dim *dims)
{
    for (size_t i = 0; i < term.count; i++) {
        rc_dim *size = &equation->sizes[term.items[i]];
        *size = equation->uses[term.items[i]]++ ? rc_call_broadcast(call, *size, dims[i]) : dims[i];
        for (size_t earlier = 0; earlier < i; earlier++)
            if (term.items[earlier] == term.items[i])
                rc_call_unify(call, dims[earlier], dims[i]);
    }
}

/* Returns the rest of the text, or NULL if a rank is unknown or the inputs do not fit. */
static const char *read_inputs(rc_call *call, equation *equation, const char *text)
{
    for (size_t i = 0; i < call->input_count; i++) {
        const rc_fact *input = call->inputs[i];
        if (input->rank == RC_NO_RANK || !rc_require(call, i == 0 || *text++ == ','))
            return NULL;
        int dots = input->rank - count_letters(text);
        if (dots > MAX_DOTS)
            return NULL;
        text = read_term(call->arena, text, dots, &equation->inputs[i]);
        if (!rc_require(call, equation->inputs[i].count == (size_t)input->rank))
            return NULL;
        equation->dots = MAX(equation->dots, dots);
        record_sizes(call, equation, equation->inputs[i], input->dims);
    }
    return text;
}

static bool contains(labels term, size_t end, int label)
{
    for (size_t i = 0; i < end; i++)
        if (term.items[i] == label)
            return true;
    return false;
}

static equation *read_equation(rc_call *call)
{
    rc_arena *arena = call->arena;
    equation *parsed = RC_NEW(arena, equation);
    parsed->inputs = RC_NEW_ARRAY(arena, labels, call->input_count);
    const char *text =
        read_inputs(call, parsed, without_spaces(arena, rc_call_string(call, "equation", "")));
    if (!text)
        return NULL;
    labels *output = &parsed->output;
    if (strncmp(text, "->", 2) == 0) {
        text = read_term(arena, text + 2, parsed->dots, output);
    } else {
        read_term(arena, "...", parsed->dots, output);
        for (int label = 0; label < FIRST_DOT; label++)
            if (parsed->uses[label] == 1)
                RC_PUSH(arena, output, label);
    }
    for (size_t i = 0; i < output->count; i++)
        rc_require(call, parsed->uses[output->items[i]] && !contains(*output, i, output->items[i]));
    return rc_require(call, !*text) && call->outcome == RC_EVALUATED ? parsed : NULL;
}

static void infer_einsum(rc_call *call)
{
    const equation *equation = read_equation(call);
    rc_dim *dims = equation ? rc_call_shape(call, 0, (int)equation->output.count) : NULL;
    for (size_t i = 0; dims && i < equation->output.count; i++)
        dims[i] = equation->sizes[equation->output.items[i]];
}

/* An operand with an axis for each label of `space`. */
static const rc_tensor *expand_to_labels(rc_arena *arena, const rc_tensor *tensor, labels term,
                                         labels space, const int64_t *dims)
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
    labels space = equation->output;
    for (int label = 0; label < LABEL_COUNT; label++)
        if (equation->uses[label] && !contains(space, space.count, label))
            RC_PUSH(arena, &space, label);
    int rank = (int)space.count, kept = (int)equation->output.count;
    int64_t dims[LABEL_COUNT], count;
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
