/* Checks inference and evaluation against the ONNX project's test cases.
 *
 * usage: conformance [-v] FOLDER...
 * Each folder holds model.onnx and test_data_set_0. With -v it also lists what it could not infer
 * or evaluate. It fails on a contradiction only. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "model/onnx/onnx.h"
#include "model/ops/infer.h"

/* How much inference is told about the inputs. */
typedef enum knowledge { DTYPES, RANKS, SHAPES, CONTENTS } knowledge;

typedef struct totals {
    bool is_verbose;
    int cases, inferred, evaluated, failed;
} totals;

typedef struct trial {
    totals *totals;
    rc_context *context;
    const char *folder;
    const rc_tensor **inputs, **expected; /* an item is NULL unless it is a plain tensor */
    bool has_failed;
} trial;

static void report(trial *trial, const char *what, const char *detail)
{
    printf("FAIL %s: %s%s\n", trial->folder, what, detail);
    trial->has_failed = true;
}

static void add_field(rc_text *message, char tag, rc_str contents)
{
    rc_text_add(message, (rc_str){&tag, 1});
    size_t rest = contents.length;
    do {
        char byte = (char)((rest & 127) | (rest > 127 ? 128 : 0));
        rc_text_add(message, (rc_str){&byte, 1});
    } while (rest >>= 7);
    rc_text_add(message, contents);
}

typedef struct reading {
    rc_arena *arena;
    rc_str model;
    const rc_tensor *tensor;
} reading;

static void read_initializer(void *data)
{
    reading *job = data;
    rc_model *model = rc_onnx_read_bytes(job->arena, job->model, NULL);
    job->tensor = model->graph->initializers.items[0]->initializer;
}

/* Reads a TensorProto as the one initializer of a model. NULL if the file holds something else. */
static const rc_tensor *read_tensor(rc_arena *arena, const char *path)
{
    if (access(path, R_OK) != 0)
        return NULL;
    const rc_file *file = rc_file_open(arena, path);
    /* A sequence or an optional starts with its name, a tensor with a number. */
    if (file->size == 0 || file->bytes[0] == 0x0a)
        return NULL;
    rc_text tensor = {.arena = arena}, graph = tensor, model = tensor;
    rc_text_add(&tensor, (rc_str){(const char *)file->bytes, file->size});
    add_field(&tensor, 0x42, rc_str_of("tensor"));
    add_field(&graph, 0x2a, rc_text_str(&tensor));
    rc_text_add(&model, rc_str_of("\x08\x08\x42\x02\x10\x12"));
    add_field(&model, 0x3a, rc_text_str(&graph));
    reading job = {.arena = arena, .model = rc_text_str(&model)};
    rc_protect(rc_arena_context(arena), read_initializer, &job);
    return job.tensor;
}

static const char *data_path(const trial *trial, const char *kind, size_t index)
{
    return rc_format(trial->context->call, "%s/test_data_set_0/%s_%zu.pb", trial->folder, kind,
                     index);
}

static rc_model *read_model(const trial *trial)
{
    rc_arena *arena = trial->context->call;
    return rc_onnx_read(arena, rc_format(arena, "%s/model.onnx", trial->folder));
}

/* Returns whether every input is a plain tensor or has an initializer. */
static bool read_data(trial *trial, const rc_graph *graph)
{
    rc_arena *arena = trial->context->call;
    bool is_complete = true;
    trial->inputs = RC_NEW_ARRAY(arena, const rc_tensor *, graph->inputs.count);
    for (size_t i = 0, file = 0; i < graph->inputs.count; i++) {
        if (graph->inputs.items[i]->is_initializer)
            continue;
        trial->inputs[i] = read_tensor(arena, data_path(trial, "input", file++));
        is_complete &= trial->inputs[i] != NULL;
    }
    trial->expected = RC_NEW_ARRAY(arena, const rc_tensor *, graph->results->input_count);
    for (size_t i = 0; i < graph->results->input_count; i++)
        trial->expected[i] = read_tensor(arena, data_path(trial, "output", i));
    return is_complete;
}

static void tell(rc_model *model, rc_value *input, const rc_tensor *tensor, knowledge known)
{
    rc_fact fact = rc_fact_of_tensor(model->arena, tensor);
    input->fact = known == CONTENTS ? fact : (rc_fact){.dtype = fact.dtype, .rank = RC_NO_RANK};
    if (known == SHAPES || known == RANKS) {
        rc_dim *dims = RC_COPY(model->arena, rc_dim, fact.dims, fact.rank);
        for (int i = 0; known == RANKS && i < fact.rank; i++)
            dims[i] = rc_dim_fresh_size(model->symbols);
        input->fact.rank = fact.rank;
        input->fact.dims = dims;
    }
}

static bool contradicts(rc_model *model, const rc_fact *fact, const rc_tensor *expected)
{
    rc_fact truth = rc_fact_of_tensor(model->arena, expected);
    if (rc_facts_conflict(model->symbols, fact, &truth))
        return true;
    for (int64_t i = 0; fact->elements && truth.elements && i < expected->count; i++)
        if (rc_dim_equal(model->symbols, fact->elements[i], truth.elements[i]) == RC_FALSE)
            return true;
    return false;
}

static const char *describe(rc_model *model, const rc_fact *fact, const rc_tensor *expected)
{
    rc_text text = {.arena = model->arena};
    rc_fact truth = rc_fact_of_tensor(model->arena, expected);
    rc_fact_print(model->symbols, fact, &text);
    rc_text_printf(&text, ", expected ");
    rc_fact_print(model->symbols, &truth, &text);
    return rc_text_string(&text);
}

/* Returns whether every output's dtype and shape came out as numbers. */
static bool check_inference(trial *trial, knowledge known)
{
    rc_model *model = read_model(trial);
    rc_graph *graph = model->graph;
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (trial->inputs[i])
            tell(model, graph->inputs.items[i], trial->inputs[i], known);
    rc_infer_graph(model->arena, graph);

    bool is_complete = true;
    for (size_t i = 0; i < graph->results->input_count; i++) {
        const rc_fact *fact = &rc_node_input(graph->results, i)->fact;
        if (trial->expected[i] && contradicts(model, fact, trial->expected[i]))
            report(trial, "inferred ", describe(model, fact, trial->expected[i]));
        is_complete &= fact->dtype && rc_fact_count(fact) >= 0;
    }
    return is_complete;
}

/* The ONNX project's tolerance, but no finer than the 16-bit types can tell. */
static bool is_close(rc_dtype dtype, double got, double expected, double noise)
{
    double relative = dtype == RC_BF16 ? 0x1p-6 : dtype == RC_F16 ? 0x1p-9 : 1e-3;
    if (!isfinite(got) || !isfinite(expected))
        return got == expected || (isnan(got) && isnan(expected));
    return fabs(got - expected) <= 1e-7 + noise + relative * fabs(expected);
}

/* The expected values of a Fourier transform were computed in f32, which errs in proportion to the
 * largest of them: two cases expect 1.9e-7 where the exact value is 0. */
static double noise_of(const rc_model *model, const double *expected, int64_t count)
{
    double largest = 0;
    for (int64_t i = 0; i < count && rc_node_is(model->graph->last, RC_OP_DFT); i++)
        largest = fmax(largest, fabs(expected[i]));
    return largest * 0x1p-24;
}

/* NULL if they agree. */
static const char *difference(rc_model *model, const rc_fact *fact, const rc_tensor *expected)
{
    rc_arena *arena = model->arena;
    if (!fact->tensor || contradicts(model, fact, expected))
        return describe(model, fact, expected);
    if (!rc_dtype_is_float(fact->dtype) || !rc_dtype_is_arithmetic(fact->dtype))
        return rc_tensor_identical(arena, fact->tensor, expected) ? NULL : "other elements";
    const double *got = rc_tensor_reals(arena, fact->tensor);
    const double *wanted = rc_tensor_reals(arena, expected);
    double noise = noise_of(model, wanted, expected->count);
    for (int64_t i = 0; i < expected->count; i++)
        if (!is_close(fact->dtype, got[i], wanted[i], noise))
            return rc_format(arena, "%g at %" PRId64 ", expected %g", got[i], i, wanted[i]);
    return NULL;
}

static bool has_random_node(rc_model *model)
{
    RC_EACH_NODE (node, model->graph)
        if (node->op && rc_node_is_random(node))
            return true;
    return false;
}

static void check_evaluation(trial *trial, rc_model *model)
{
    rc_evaluation run = {.inputs = trial->inputs};
    rc_outcome outcome = rc_evaluate(model->arena, model->graph, &run);
    const char *type = outcome ? rc_printable(model->arena, run.stopped_at->label->type) : NULL;
    if (outcome == RC_INVALID)
        report(trial, "refused the operands of ", type);
    if (outcome == RC_UNSUPPORTED && trial->totals->is_verbose)
        printf("not evaluated %s: %s\n", trial->folder, type);
    if (outcome != RC_EVALUATED || has_random_node(model))
        return;

    trial->totals->evaluated++;
    for (size_t i = 0; i < model->graph->results->input_count; i++) {
        const rc_tensor *expected = trial->expected[i];
        const char *detail = expected ? difference(model, &run.outputs[i], expected) : NULL;
        if (detail)
            report(trial, rc_format(model->arena, "output %zu is ", i), detail);
    }
}

static void check_case(void *data)
{
    trial *trial = data;
    rc_model *model = read_model(trial);
    bool has_inputs = read_data(trial, model->graph);
    for (knowledge known = DTYPES; known < CONTENTS; known++)
        check_inference(trial, known);
    if (check_inference(trial, CONTENTS))
        trial->totals->inferred++;
    else if (trial->totals->is_verbose)
        printf("not inferred %s\n", trial->folder);
    if (has_inputs)
        check_evaluation(trial, model);
}

int main(int argc, char **argv)
{
    totals totals = {.is_verbose = argc > 1 && strcmp(argv[1], "-v") == 0};
    rc_context *context = rc_context_new(NULL, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1 + totals.is_verbose; context && i < argc; i++) {
        trial trial = {.totals = &totals, .context = context, .folder = argv[i]};
        if (rc_protect(context, check_case, &trial) != RC_OK)
            report(&trial, "", rc_context_message(context));
        totals.cases++;
        totals.failed += trial.has_failed;
    }
    rc_context_free(context);
    printf("%d cases: %d with every shape inferred, %d evaluated, %d failed\n", totals.cases,
           totals.inferred, totals.evaluated, totals.failed);
    return totals.failed || !totals.cases;
}
