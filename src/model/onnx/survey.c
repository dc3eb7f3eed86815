#include "model/onnx/survey.h"

#include "base/table.h"
#include "base/text.h"
#include "model/onnx/wire.h"

enum { EXTERNAL_DATA = 13 }; /* the field of a tensor */

typedef struct surveyor {
    rc_arena *arena;
    const char *path;
    rc_decoder decoder;
    rc_arena *scratch;
    rc_map locations;
    rc_file_survey survey;
} surveyor;

static bool begins_as_text(const rc_file *file)
{
    enum { SAMPLE = 512 };
    bool has_newline = false;
    for (size_t i = 0; i < file->size && i < SAMPLE; i++) {
        if (file->bytes[i] == '\n')
            has_newline = true;
        else if (file->bytes[i] < ' ' || file->bytes[i] > '~')
            return false;
    }
    return has_newline;
}

static void note_location(surveyor *s, rc_str span)
{
    rc_arena_clear(s->scratch);
    const Rc__Entry *entry = rc_unpack(s->scratch, &s->decoder, &rc__entry__descriptor, span);
    rc_str location = rc_str_of_bytes(entry->value);
    if (!rc_str_is(rc_str_of_bytes(entry->key), "location") || rc_map_get(&s->locations, location))
        return;
    location = rc_str_copy(s->arena, location);
    *rc_map_slot(&s->locations, location) = s;
    RC_PUSH(s->arena, &s->survey.data_paths,
            rc_path_join(s->arena, rc_path_folder(s->arena, s->path), location.bytes));
}

static void visit(void *data, const rc_message_type *type, rc_str span)
{
    surveyor *s = data;
    if (type != &rc__tensor__descriptor)
        return;
    RC_EACH_FIELD (field, &s->decoder, type, span)
        if (field.number == EXTERNAL_DATA)
            note_location(s, field.contents);
    rc_decoder_done_with(&s->decoder, span);
}

static void survey(void *data)
{
    surveyor *s = data;
    rc_arena *work = s->decoder.context->call;
    s->scratch = rc_arena_new(work);
    s->locations.table.arena = work;
    const rc_file *file = s->decoder.file = rc_file_open(work, s->path);
    s->survey.is_text = begins_as_text(file);
    if (s->survey.is_text)
        return;

    rc_str contents = {(const char *)file->bytes, file->size};
    bool has_graph = false;
    RC_EACH_FIELD (field, &s->decoder, &rc__model__descriptor, contents)
        has_graph |= field.number == RC_MODEL_GRAPH;
    s->survey.is_model = has_graph;
    if (has_graph)
        rc_visit_messages(&s->decoder, &rc__model__descriptor, contents, visit, s);
}

rc_file_survey rc_survey_file(rc_arena *arena, const char *path)
{
    rc_context *context = rc_arena_context(arena);
    surveyor s = {.arena = arena, .path = path, .decoder.context = context};
    if (rc_path_id(path).size > 0 && rc_protect(context, survey, &s) == RC_ERROR_MEMORY)
        rc_fail_again(context);
    return s.survey;
}

bool rc_survey_names(rc_arena *arena, const rc_file_survey *survey, const char *data_path)
{
    for (size_t i = 0; i < survey->data_paths.count; i++)
        if (rc_is_same_file(arena, survey->data_paths.items[i], data_path))
            return true;
    return false;
}

/* A folder may hold very many files, so only those named like a model are opened. */
static bool is_named_like_a_model(const char *path, const char *data_path)
{
    const char *name = rc_path_name(path);
    return strstr(name, ".onnx") || strncmp(rc_path_name(data_path), name, strlen(name)) == 0;
}

const char *rc_find_data_user(rc_arena *arena, const char *data_path, const char *ignored)
{
    rc_file_id ignored_id = ignored ? rc_path_id(ignored) : (rc_file_id){0};
    rc_listing paths = rc_list_folder(arena, rc_path_folder(arena, data_path));
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        rc_file_id id = rc_path_id(path);
        bool may_be_a_copy = id.size == ignored_id.size;
        if (rc_file_id_equal(id, ignored_id) ||
            !(may_be_a_copy || is_named_like_a_model(path, data_path)))
            continue;
        rc_file_survey found = rc_survey_file(arena, path);
        if (rc_survey_names(arena, &found, data_path))
            return path;
    }
    return NULL;
}
