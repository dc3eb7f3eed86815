/* A file that exists is judged by what it holds, so the order of a program's saves does not matter,
 * and the outputs of earlier runs are safe too. */
#include "api/destination.h"

#include "codegen/pypto/pypto.h"
#include "model/onnx/onnx.h"
#include "model/onnx/survey.h"

static _Noreturn void refuse(const rc_model *model, const char *path, const char *reason)
{
    rc_fail(model->context, RC_ERROR_ARGUMENT, "cannot write '%s': %s; choose another path",
            rc_printable(model->context->call, rc_str_of(path)), reason);
}

/* The model whose weights are in the file, or NULL. */
static const char *find_weights_owner(rc_arena *arena, const char *path, const char *output_path)
{
    const char *target = rc_path_resolve(arena, path);
    const char *owner = rc_find_data_user(arena, path, NULL);
    if (!owner &&
        !rc_is_same_file(arena, rc_path_folder(arena, path), rc_path_folder(arena, target)))
        owner = rc_find_data_user(arena, target, NULL);
    if (owner || !output_path)
        return owner;
    rc_file_survey saved = rc_survey_file(arena, output_path);
    return rc_survey_names(arena, &saved, path) ? output_path : NULL;
}

const char *rc_reason_to_keep(rc_arena *arena, const char *path, bool by_model,
                              const char *output_path)
{
    if (rc_path_id(path).size == 0)
        return NULL;
    rc_file_survey found = rc_survey_file(arena, path);
    if (found.is_model)
        return by_model ? NULL : "it is a model";
    if (rc_pypto_wrote(arena, path) || rc_pypto_wrote(arena, rc_path_resolve(arena, path)) ||
        (output_path && rc_pypto_may_write(arena, output_path, path)))
        return "it is a file of a lowered folder";
    const char *owner = found.is_text ? NULL : find_weights_owner(arena, path, output_path);
    if (!owner)
        return NULL;
    return rc_format(arena, "it holds the weights of '%s'", rc_printable(arena, rc_str_of(owner)));
}

static void check_alone(const rc_model *model, rc_destination destination, const char *output_path)
{
    const char *path = destination.path;
    bool is_onnx = rc_output_is_onnx(destination.output);
    if (rc_onnx_is_data_file(model, path))
        refuse(model, path, "it holds the input's weights");
    if ((!is_onnx || rc_path_is_stream(path)) && rc_onnx_is_own_file(model, path))
        refuse(model, path, "it is also the input");

    rc_file_id id = rc_path_id(path);
    for (size_t i = 0; is_onnx && i < model->history->renderings.count; i++)
        if (rc_file_id_equal(id, model->history->renderings.items[i]))
            refuse(model, path, "it is also another output");
    const char *reason = rc_reason_to_keep(model->context->call, path, is_onnx, output_path);
    if (reason)
        refuse(model, path, reason);
}

void rc_check_destination(const rc_model *model, rc_destination destination)
{
    check_alone(model, destination, model->history->output_path);
}

/* ---- Outputs that are yet to be written ---- */

typedef struct check_call {
    const rc_model *model;
    const char *folder;
    const rc_destination *destinations;
    size_t count;
} check_call;

static void check_against_others(const check_call *call, const rc_destination *own)
{
    const rc_model *model = call->model;
    rc_arena *arena = model->context->call;
    const char *path = own->path, *target = rc_path_resolve(arena, path),
               *output_path = call->folder;
    if (call->folder && rc_is_same_file(arena, path, call->folder))
        refuse(model, path, "it is also another output");
    if (call->folder && (rc_pypto_may_write(arena, call->folder, path) ||
                         rc_pypto_may_write(arena, call->folder, target)))
        refuse(model, path, "it is a file of the lowered folder");

    for (size_t i = 0; i < call->count; i++) {
        const rc_destination *other = &call->destinations[i];
        if (other == own)
            continue;
        if (rc_is_same_file(arena, path, other->path))
            refuse(model, path, "it is also another output");
        if (!rc_output_is_onnx(other->output) || rc_path_is_stream(other->path))
            continue;
        output_path = other->path;
        if (rc_onnx_may_be_data_of(arena, path, output_path) ||
            rc_onnx_may_be_data_of(arena, target, output_path))
            refuse(model, path, "it is a name for the output's weights");
    }
    check_alone(model, *own, output_path);
}

static void check_writable(const check_call *call, const char *path)
{
    rc_arena *arena = call->model->context->call;
    bool awaits_folder = call->folder && !rc_path_exists(call->folder) &&
                         rc_is_same_file(arena, rc_path_folder(arena, path), call->folder);
    if (!awaits_folder && !rc_path_is_writable(arena, path))
        rc_fail_on_path(arena, "write", path);
}

static void check_all(void *data)
{
    const check_call *call = data;
    if (call->folder)
        rc_pypto_check_folder(call->model, call->folder);
    for (size_t i = 0; i < call->count; i++)
        check_against_others(call, &call->destinations[i]);
    for (size_t i = 0; i < call->count; i++)
        check_writable(call, call->destinations[i].path);
}

rc_status rc_model_check_outputs(const rc_model *model, const char *folder,
                                 const rc_destination *destinations, size_t count)
{
    return rc_protect(model->context, check_all, &(check_call){model, folder, destinations, count});
}
