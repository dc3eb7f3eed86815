/* RNN, GRU and LSTM. */
#include "model/ops/numeric.h"

typedef enum direction { FORWARD, REVERSE, BOTH } direction;

static direction direction_of(rc_call *call)
{
    static const char *const names[] = {"forward", "reverse", "bidirectional"};
    return (direction)rc_call_choice(call, "direction", names, RC_COUNT(names));
}

static int64_t gate_count(const rc_call *call)
{
    return rc_node_is(call->node, RC_OP_LSTM) ? 4 : rc_node_is(call->node, RC_OP_GRU) ? 3 : 1;
}

static void infer_recurrent(rc_call *call)
{
    rc_symbols *symbols = call->symbols;
    bool is_batch_first = rc_call_int(call, "layout", 0);
    const rc_dim *x = rc_call_dims(call, call->inputs[0], 3);
    rc_dim steps = x[is_batch_first], batch = x[!is_batch_first];
    rc_dim passes = rc_dim_of(direction_of(call) == BOTH ? 2 : 1);
    rc_dim hidden = rc_call_unify(call, rc_call_scalar(call, "hidden_size", RC_DIM_UNKNOWN),
                                  rc_call_dims(call, call->inputs[2], 3)[2]);
    rc_dim gates = rc_dim_mul(symbols, hidden, rc_dim_of(gate_count(call)));
    rc_call_expect(call, call->inputs[1], RC_DIMS(passes, gates, x[2]));
    rc_call_expect(call, call->inputs[2], RC_DIMS(passes, gates, hidden));
    rc_call_expect(call, rc_call_input(call, "B"),
                   RC_DIMS(passes, rc_dim_add(symbols, gates, gates)));
    rc_call_expect(call, rc_call_input(call, "P"),
                   RC_DIMS(passes, rc_dim_mul(symbols, hidden, rc_dim_of(3))));
    rc_call_expect(call, rc_call_input(call, "sequence_lens"), RC_DIMS(batch));

    const rc_dim state[] = {is_batch_first ? batch : passes, is_batch_first ? passes : batch,
                            hidden};
    rc_call_expect(call, rc_call_input(call, "initial_h"), 3, state);
    rc_call_expect(call, rc_call_input(call, "initial_c"), 3, state);
    if (is_batch_first)
        rc_call_set_shape(call, 0, RC_DIMS(batch, steps, passes, hidden));
    else
        rc_call_set_shape(call, 0, RC_DIMS(steps, passes, batch, hidden));
    for (size_t i = 1; i < call->output_count; i++)
        rc_call_set_shape(call, i, 3, state);
}

typedef enum function {
    SIGMOID,
    TANH,
    RELU,
    HARD_SIGMOID,
    LEAKY_RELU,
    AFFINE,
    SCALED_TANH
} function;

typedef struct activation {
    function function;
    double alpha, beta;
} activation;

/* One direction's weights, and buffers for one time step. */
typedef struct cell {
    const rc_call *call;
    int64_t hidden;
    rc_matrix w, r; /* transposed */
    const double *bias, *peepholes;
    activation of_gates, of_candidate, of_output;
    double clip;             /* of the gates' inputs */
    double *from_x, *from_h; /* each gate's share of the input and of the state, with its bias */
} cell;

static double activate(activation f, double x)
{
    switch (f.function) {
    case SIGMOID:
        return 1 / (1 + exp(-x));
    case RELU:
    case LEAKY_RELU:
        return x < 0 ? f.alpha * x : x;
    case HARD_SIGMOID:
        return fmin(fmax(f.alpha * x + f.beta, 0), 1);
    case AFFINE:
        return f.alpha * x + f.beta;
    case SCALED_TANH:
        return f.alpha * tanh(f.beta * x);
    default:
        return tanh(x);
    }
}

static void project(double *sums, const double *bias, double *vector, rc_matrix weights)
{
    memcpy(sums, bias, (size_t)weights.columns * sizeof *sums);
    rc_multiply_add((rc_matrix){sums, 1, weights.columns, 0},
                    (rc_matrix){vector, 1, weights.rows, 0}, weights);
}

static double gate(const cell *cell, activation f, int index, int64_t i, double peeped)
{
    double x =
        cell->from_x[index * cell->hidden + i] + cell->from_h[index * cell->hidden + i] + peeped;
    return activate(f, x < -cell->clip ? -cell->clip : x > cell->clip ? cell->clip : x);
}

static void step_lstm(const cell *cell, double *h, double *c)
{
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    bool is_coupled = rc_call_int(cell->call, "input_forget", 0);
    for (int64_t i = 0; i < cell->hidden; i++) {
        const double *peephole = cell->peepholes + i;
        double input = gate(cell, cell->of_gates, INPUT, i, *peephole * c[i]);
        double forget = is_coupled ? 1 - input
                                   : gate(cell, cell->of_gates, FORGET, i,
                                          peephole[FORGET * cell->hidden] * c[i]);
        c[i] = forget * c[i] + input * gate(cell, cell->of_candidate, CANDIDATE, i, 0);
        h[i] = gate(cell, cell->of_gates, OUTPUT, i, peephole[cell->hidden] * c[i]) *
               activate(cell->of_output, c[i]);
    }
}

/* `scratch` has room for one hidden state. */
static void step_gru(const cell *cell, double *h, double *scratch)
{
    enum { UPDATE, RESET, CANDIDATE };
    int64_t hidden = cell->hidden, last = CANDIDATE * hidden;
    bool resets_last = rc_call_int(cell->call, "linear_before_reset", 0);
    for (int64_t i = 0; i < hidden; i++) {
        double reset = gate(cell, cell->of_gates, RESET, i, 0);
        scratch[i] = reset * h[i];
        cell->from_h[last + i] *= reset;
    }
    if (!resets_last)
        project(cell->from_h + last, cell->bias + cell->r.columns + last, scratch,
                (rc_matrix){cell->r.numbers + last, hidden, hidden, cell->r.stride});
    for (int64_t i = 0; i < hidden; i++) {
        double update = gate(cell, cell->of_gates, UPDATE, i, 0);
        h[i] = (1 - update) * gate(cell, cell->of_candidate, CANDIDATE, i, 0) + update * h[i];
    }
}

static void step(const cell *cell, double *x, double *h, double *c)
{
    project(cell->from_x, cell->bias, x, cell->w);
    project(cell->from_h, cell->bias + cell->r.columns, h, cell->r);
    if (rc_node_is(cell->call->node, RC_OP_LSTM))
        step_lstm(cell, h, c);
    else if (rc_node_is(cell->call->node, RC_OP_GRU))
        step_gru(cell, h, c);
    else
        for (int64_t i = 0; i < cell->hidden; i++)
            h[i] = gate(cell, cell->of_gates, 0, i, 0);
}

static rc_matrix weights_of(const rc_call *call, size_t input, int64_t pass)
{
    const rc_tensor *one = rc_tensor_take(call->arena, call->inputs[input]->tensor, 0, pass, 1, 1);
    one = rc_tensor_swap(call->arena, one, 1, 2);
    return (rc_matrix){rc_tensor_reals(call->arena, one), one->dims[1], one->dims[2], one->dims[2]};
}

static double *reals_or_zeros(const rc_call *call, const rc_tensor *tensor, int64_t count)
{
    return tensor ? rc_tensor_reals(call->arena, tensor)
                  : RC_NEW_ARRAY(call->arena, double, (size_t)count);
}

/* The next item of `activation_alpha` or `activation_beta`. Runtimes disagree on the defaults. */
static double next_parameter(rc_call *call, const char *name, size_t *taken)
{
    const rc_attribute *list = rc_node_attribute(call->node, name);
    if (list && *taken < list->count)
        return list->floats[(*taken)++];
    rc_unsupported(call);
    return 0;
}

static activation read_activation(rc_call *call, size_t index, function fallback)
{
    static const char *const names[] = {"Sigmoid",   "Tanh",   "Relu",      "HardSigmoid",
                                        "LeakyRelu", "Affine", "ScaledTanh"};
    const rc_attribute *list = rc_node_attribute(call->node, "activations");
    activation f = {.function = fallback};
    if (list && index >= list->count)
        rc_unsupported(call);
    for (size_t i = 0, alphas = 0, betas = 0; list && i <= index && i < list->count; i++) {
        f = (activation){0};
        while (f.function < SCALED_TANH && !rc_str_is(list->strings[i], names[f.function]))
            f.function++;
        if (!rc_str_is(list->strings[i], names[f.function]))
            rc_unsupported(call);
        if (f.function > RELU)
            f.alpha = next_parameter(call, "activation_alpha", &alphas);
        if (f.function > RELU && f.function != LEAKY_RELU)
            f.beta = next_parameter(call, "activation_beta", &betas);
    }
    return f;
}

static cell read_cell(rc_call *call, int64_t pass)
{
    cell cell = {.call = call, .w = weights_of(call, 1, pass), .r = weights_of(call, 2, pass)};
    int64_t hidden = cell.hidden = cell.r.rows, gates = cell.r.columns;
    cell.bias = reals_or_zeros(call, rc_call_tensor(call, "B"), 4 * gates) + pass * 2 * gates;
    cell.peepholes =
        reals_or_zeros(call, rc_call_tensor(call, "P"), 6 * hidden) + pass * 3 * hidden;
    size_t count = (size_t)MAX(gate_count(call) - 1, 1), first = (size_t)pass * count;
    cell.of_gates = read_activation(call, first, count == 1 ? TANH : SIGMOID);
    cell.of_candidate = read_activation(call, first + (count > 1), TANH);
    cell.of_output = read_activation(call, first + count - 1, TANH);
    cell.clip = rc_call_float(call, "clip", INFINITY);
    cell.from_x = RC_NEW_ARRAY(call->arena, double, (size_t)gates);
    cell.from_h = RC_NEW_ARRAY(call->arena, double, (size_t)gates);
    return cell;
}

/* With `layout` set, transposes an input or a state to the default layout, or a result back. */
static const rc_tensor *in_other_layout(const rc_call *call, const rc_tensor *tensor)
{
    if (!rc_call_int(call, "layout", 0))
        return tensor;
    return rc_tensor_transpose(call->arena, tensor,
                               tensor && tensor->rank == 4 ? (int64_t[]){2, 0, 1, 3}
                                                           : (int64_t[]){1, 0, 2});
}

static void evaluate_recurrent(rc_call *call)
{
    if (!rc_call_begin(call))
        return;
    rc_arena *arena = call->arena;
    const rc_tensor *input = in_other_layout(call, call->inputs[0]->tensor),
                    *r = call->inputs[2]->tensor;
    int64_t steps = input->dims[0], batch = input->dims[1], passes = r->dims[0],
            hidden = r->dims[2];
    double *x = rc_tensor_reals(arena, input), *y = rc_call_zeros(call, 0);
    double *h = reals_or_zeros(call, in_other_layout(call, rc_call_tensor(call, "initial_h")),
                               passes * batch * hidden);
    double *c = reals_or_zeros(call, in_other_layout(call, rc_call_tensor(call, "initial_c")),
                               passes * batch * hidden);
    const double *lengths = rc_call_reals(call, "sequence_lens");
    for (int64_t pass = 0; pass < passes; pass++) {
        cell cell = read_cell(call, pass);
        bool is_reversed = pass == 1 || direction_of(call) == REVERSE;
        for (int64_t item = 0; item < batch; item++) {
            int64_t length = lengths ? (int64_t)lengths[item] : steps;
            int64_t state = (pass * batch + item) * hidden;
            if (length == 0 || !rc_require(call, length > 0 && length <= steps))
                return;
            for (int64_t i = 0; i < length; i++) {
                int64_t time = is_reversed ? length - 1 - i : i;
                step(&cell, x + (time * batch + item) * input->dims[2], h + state, c + state);
                memcpy(y + time * passes * batch * hidden + state, h + state,
                       (size_t)hidden * sizeof *y);
            }
        }
    }
    rc_call_return(
        call, 0,
        in_other_layout(call, rc_tensor_wrap(arena, y, RC_SIZES(steps, passes, batch, hidden))));
    rc_call_return(
        call, 1, in_other_layout(call, rc_tensor_wrap(arena, h, RC_SIZES(passes, batch, hidden))));
    rc_call_return(
        call, 2, in_other_layout(call, rc_tensor_wrap(arena, c, RC_SIZES(passes, batch, hidden))));
}

const rc_family rc_recurrent_family = {
    [RC_OP_GRU] = {infer_recurrent, evaluate_recurrent, .bounds = rc_bound_max},
    [RC_OP_LSTM] = {infer_recurrent, evaluate_recurrent, .bounds = rc_bound_max},
    [RC_OP_RNN] = {infer_recurrent, evaluate_recurrent, .bounds = rc_bound_max},
};
