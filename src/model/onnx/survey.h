/* Which data files the models on disk name, found without loading those models. A file is looked
 * at in this way before it is replaced. */
#ifndef RC_MODEL_ONNX_SURVEY_H
#define RC_MODEL_ONNX_SURVEY_H

#include "base/file.h"

typedef struct rc_file_survey {
    bool is_model;
    bool is_text;                       /* so it is neither a model nor weights */
    RC_VECTOR(const char *) data_paths; /* each once, whether or not it exists */
} rc_file_survey;

/* All zeros for what is not a regular file, or cannot be read. */
rc_file_survey rc_survey_file(rc_arena *arena, const char *path);
bool rc_survey_names(rc_arena *arena, const rc_file_survey *survey, const char *data_path);

/* A model that lies beside the data file and names it, or NULL. `ignored` may be NULL; otherwise it
 * is a model that does not count, although its copies do. */
const char *rc_find_data_user(rc_arena *arena, const char *data_path, const char *ignored);

#endif
