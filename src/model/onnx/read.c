/* Reading a model: its opsets, its functions and its training information. */
#include <inttypes.h>

#include "model/onnx/onnx.h"
#include "model/onnx/reader.h"
#include "model/onnx/sniff.h"

static rc_opsets read_opsets(rc_reader *reader, Rc__Opset *const *messages, size_t count)
{
    rc_opsets opsets = {0};
    rc_map seen = {.table.arena = reader->scratch};
    for (size_t i = 0; i < count; i++) {
        rc_opset opset = {rc_intern(reader, rc_plain_domain(messages[i]->domain)),
                          messages[i]->version};
        void **slot = rc_map_slot(&seen, opset.domain);
        const Rc__Opset *earlier = *slot;
        if (earlier && earlier->version != opset.version)
            rc_log(reader->model->context, RC_LOG_WARNING,
                   "the domain '%s' is imported twice; like ONNX Runtime, rulec takes the later "
                   "import, version %" PRId64,
                   opset.domain.length ? rc_printable(reader->scratch, opset.domain) : "ai.onnx",
                   opset.version);
        *slot = messages[i];
        RC_PUSH(reader->model->arena, &opsets, opset);
    }
    return opsets;
}

static void declare_function(rc_reader *reader, rc_str span)
{
    const Rc__Function *message = rc_read_message(reader, &rc__function__descriptor, span);
    rc_function function = {.name = rc_intern(reader, rc_str_of_bytes(message->name)),
                            .domain = rc_intern(reader, rc_plain_domain(message->domain)),
                            .overload = rc_intern(reader, rc_str_of_bytes(message->overload)),
                            .opsets =
                                read_opsets(reader, message->opset_import, message->n_opset_import),
                            .wire = span};
    RC_PUSH(reader->model->arena, &reader->model->functions, function);
}

static void read_function_ports(rc_reader *reader, const rc_function *function)
{
    rc_graph *body = function->body;
    const Rc__Function *message =
        rc_read_message(reader, &rc__function__descriptor, function->wire);
    for (size_t i = 0; i < message->n_input; i++) {
        rc_value *input =
            rc_define(reader, body, rc_str_of_bytes(message->input[i]), function->wire);
        input->is_input = true;
        RC_PUSH(reader->model->arena, &body->inputs, input);
    }
    rc_value **outputs = RC_NEW_ARRAY(reader->scratch, rc_value *, message->n_output);
    for (size_t i = 0; i < message->n_output; i++) {
        rc_str name = rc_str_of_bytes(message->output[i]);
        outputs[i] = rc_look_up(reader, body, name);
        if (!outputs[i])
            rc_fail(reader->model->context, RC_ERROR_INPUT,
                    "nothing defines the output '%s' of function '%s'",
                    rc_printable(reader->work, name), rc_printable(reader->work, function->name));
    }
    rc_graph_set_outputs(body, outputs, message->n_output);
}

static void read_function_body(rc_reader *reader, rc_function *function)
{
    rc_model *model = reader->model;
    function->body = rc_graph_new(model, NULL);
    function->body->name = function->name;
    reader->opsets = &function->opsets;
    reader->depth = 1;
    size_t scope = rc_enter_scope(reader);
    RC_EACH_FIELD (field, reader->decoder, &rc__function__descriptor, function->wire) {
        if (field.number == RC_FUNCTION_NODE) {
            rc_declare_node(reader, function->body, field.contents);
        } else if (field.number == RC_FUNCTION_DEFAULT) {
            rc_attribute attribute = rc_read_attribute(reader, NULL, field.contents);
            RC_PUSH(model->arena, &function->defaults, attribute);
        }
    }
    read_function_ports(reader, function);
    rc_complete_nodes(reader, function->body);
    rc_leave_scope(reader, scope);
    rc_graph_sort(function->body);
}

/* Training may read any value of the model by name, and may change the initializers that it binds.
 * rulec does not interpret the training graphs, so it keeps every name that occurs in them. */
static void keep_trained_names(void *data, const rc_message_type *type, rc_str span)
{
    rc_reader *reader = data;
    rc_graph *graph = reader->model->graph;
    RC_EACH_FIELD (field, reader->decoder, type, span) {
        bool is_key = type == &rc__entry__descriptor && field.number == RC_ENTRY_KEY;
        bool is_port = type == &rc__value_info__descriptor && field.number == RC_VALUE_INFO_NAME;
        bool is_tensor = type == &rc__tensor__descriptor && field.number == RC_TENSOR_NAME;
        bool is_operand = type == &rc__node__descriptor &&
                          (field.number == RC_NODE_INPUT || field.number == RC_NODE_OUTPUT);
        if (is_key || is_port || is_tensor || is_operand)
            rc_keep_name(reader, graph, field.contents);
        rc_value *bound = is_key ? rc_look_up(reader, graph, field.contents) : NULL;
        if (bound) {
            bound->fact.tensor = NULL;
            bound->fact.elements = NULL;
        }
    }
}

static void read_header(rc_reader *reader, rc_str contents)
{
    rc_model *model = reader->model;
    rc_onnx_source *source = reader->source;
    const Rc__Model *message = rc_read_message(reader, &rc__model__descriptor, contents);
    model->ir_version = source->ir_version = message->ir_version;
    model->opsets = read_opsets(reader, message->opset_import, message->n_opset_import);
    /* Imports came with IR version 3. */
    if (model->opsets.count == 0 && (model->ir_version == 1 || model->ir_version == 2))
        RC_PUSH(model->arena, &model->opsets, (rc_opset){.version = 1});
    source->opsets = model->opsets;
    source->opsets.items =
        RC_COPY(model->arena, rc_opset, model->opsets.items, model->opsets.count);
}

static void read_model(rc_reader *reader, rc_str contents)
{
    rc_model *model = reader->model;
    if (contents.length == 0)
        rc_fail(model->context, RC_ERROR_INPUT, "not an ONNX model: the file is empty");
    read_header(reader, contents);

    rc_str graph = {0};
    bool has_graph = false;
    RC_EACH_FIELD (field, reader->decoder, &rc__model__descriptor, contents) {
        if (field.number == RC_MODEL_FUNCTION)
            declare_function(reader, field.contents);
        if (field.number == RC_MODEL_GRAPH) {
            rc_read_once(reader, &field, &has_graph);
            graph = field.contents;
        }
    }
    if (!has_graph || model->opsets.count == 0)
        rc_fail(
            model->context, RC_ERROR_INPUT,
            "not a valid ONNX model: the file ends at byte %zu with no %s, so it may be truncated",
            contents.length, has_graph ? "opset_import" : "graph");

    rc_read_graph(reader, NULL, graph);
    RC_EACH_FIELD (field, reader->decoder, &rc__model__descriptor, contents) {
        if (field.number == RC_MODEL_TRAINING) {
            rc_check_opaque(reader, &rc__training__descriptor, field.contents);
            rc_visit_messages(reader->decoder, &rc__training__descriptor, field.contents,
                              keep_trained_names, reader);
        }
    }
    for (size_t i = 0; i < model->functions.count; i++)
        read_function_body(reader, &model->functions.items[i]);
    if (reader->needs_sort)
        rc_model_sort(model);
    rc_file_release(reader->decoder->file, contents.bytes, contents.length);
}

typedef struct read_job {
    rc_arena *parent;
    const char *path; /* NULL if the bytes are borrowed */
    rc_str contents;
    const char *data_folder;
    rc_model *model;
} read_job;

static rc_onnx_source *open_source(read_job *job)
{
    rc_arena *arena = job->model->arena;
    rc_onnx_source *source = rc_source_new(job->model);
    source->is_borrowed = !job->path;
    if (job->path) {
        const rc_file *file = source->decoder.file = rc_file_open(arena, job->path);
        job->contents = (rc_str){(const char *)file->bytes, file->size};
        /* A model in a pipe has no folder, so its data is looked for in the current one. */
        source->data_folder = rc_path_is_stream(job->path) ? "." : rc_path_folder(arena, job->path);
        return source;
    }
    rc_file borrowed = {.path = "",
                        .bytes = (const unsigned char *)job->contents.bytes,
                        .size = job->contents.length,
                        .descriptor = -1};
    source->decoder.file = RC_COPY(arena, rc_file, &borrowed, 1);
    if (job->data_folder)
        source->data_folder = rc_format(arena, "%s", *job->data_folder ? job->data_folder : ".");
    return source;
}

static void run_request(void *data)
{
    read_job *job = data;
    rc_model *model = job->model = rc_model_new(job->parent);
    rc_onnx_source *source = open_source(job);
    rc_arena *work = model->context->call;
    rc_reader reader = {.model = model,
                        .source = source,
                        .decoder = &source->decoder,
                        .work = work,
                        .scratch = rc_arena_new(work),
                        .opsets = &model->opsets,
                        .words.table.arena = work,
                        .operations.arena = work};
    read_model(&reader, job->contents);
}

static rc_model *read_or_explain(read_job *job)
{
    rc_context *context = rc_arena_context(job->parent);
    rc_status status = rc_protect(context, run_request, job);
    if (status == RC_OK)
        return job->model;
    const char *advice = status == RC_ERROR_INPUT ? rc_sniff(job->contents) : NULL;
    if (job->model)
        rc_arena_free(job->model->arena);
    if (advice)
        rc_fail(context, status, "not a binary ONNX model: this is %s", advice);
    rc_fail_again(context);
}

rc_model *rc_onnx_read(rc_arena *parent, const char *path)
{
    return read_or_explain(&(read_job){.parent = parent, .path = path});
}

rc_model *rc_onnx_read_bytes(rc_arena *parent, rc_str bytes, const char *data_folder)
{
    return read_or_explain(
        &(read_job){.parent = parent, .contents = bytes, .data_folder = data_folder});
}
