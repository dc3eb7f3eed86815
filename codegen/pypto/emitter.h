/* What the writers of the output folder's files share. Private to codegen/pypto/.
 *
 * An rc_pypto_emitter is a plan, which no writer changes, and the Python names of its kernels and
 * weights. The names are chosen once, so that all the files agree on them. */
#ifndef RC_CODEGEN_PYPTO_EMITTER_H
#define RC_CODEGEN_PYPTO_EMITTER_H

#include "backend/plan/plan.h"
#include "base/file.h"

typedef struct rc_pypto_emitter {
    rc_arena *arena;
    const rc_plan *plan;
    const char **kernel_names; /* by index */
    const char **weight_names; /* by value id */
} rc_pypto_emitter;

/* ---- names.c. No text from a model reaches Python but as an identifier or in a comment. ---- */

/* The identifiers of one Python scope. */
typedef struct rc_scope {
    rc_arena *arena;
    rc_map taken;
} rc_scope;

rc_scope rc_scope_new(rc_arena *arena);
/* A new identifier made from the end of `name`, or from `fallback` if that has no letters. */
const char *rc_scope_name(rc_scope *scope, rc_str name, const char *fallback);
void rc_name_kernels_and_weights(rc_pypto_emitter *emitter);
/* The last words of the name that fit, in lowercase and joined by underscores. */
const char *rc_identifier_words(rc_arena *arena, rc_str name);
/* "/layer.0/dense" of "/layer.0/dense/MatMul": the module of a node that PyTorch exported. It is
 * empty for other names. */
rc_str rc_module_of(rc_str name);

typedef RC_VECTOR(rc_str) rc_names;

/* The distinct names of the nodes, in order. */
rc_names rc_source_names(rc_arena *arena, const rc_nodes *nodes);
/* The kernel's first launch. */
const rc_launch *rc_launch_of(const rc_plan *plan, const rc_kernel *kernel);
/* A name as it may stand in a comment: on one line, in ASCII. */
void rc_add_comment_text(rc_text *text, rc_str name);

/* ---- variables.c ---- */

/* The Python variables of one kernel. */
typedef struct rc_variables rc_variables;

rc_variables *rc_variables_new(rc_arena *arena, const rc_plan *plan, const rc_kernel *kernel);
const char *rc_name_parameter(rc_variables *variables, const rc_ir_parameter *parameter);
const char *rc_name_index(rc_variables *variables, const rc_ir_statement *loop);
/* Tells of each statement in turn, so that a variable whose value is dead can be used again. */
void rc_count_off_reads(rc_variables *variables, const rc_ir_statement *statement);
const char *rc_name_result(rc_variables *variables, const rc_ir_block *block,
                           const rc_ir_statement *statement);

/* ---- types.c ---- */

typedef struct rc_dtype_spelling {
    const char *pypto, *torch, *safetensors; /* the first is NULL if PyPTO lacks it */
} rc_dtype_spelling;

/* Fails, naming the value, if torch cannot hold it. */
const rc_dtype_spelling *rc_spell_dtype(const rc_value *value);
/* "DT_FP32", or NULL if PyPTO lacks it. */
const char *rc_pypto_dtype(rc_dtype dtype);
/* "2, 3" */
void rc_add_extents(rc_text *text, rc_extents extents, const char *separator);
/* "[2, 3]", with `unknown` for what is known only at run time. */
void rc_add_shape(rc_text *text, const rc_fact *fact, const char *unknown);

/* ---- One for each file, and calls.c for the expression that a primitive becomes ---- */

/* Python's precedence, from loosest to tightest. */
typedef enum rc_binding_power {
    RC_BINDS_UNKNOWN,
    RC_BINDS_SUM,
    RC_BINDS_PRODUCT,
    RC_BINDS_ATOM
} rc_binding_power;

typedef struct rc_python {
    const char *text;
    rc_binding_power power;
} rc_python;

/* `operands` has an item for each input, which is ignored for a literal. */
rc_python rc_pypto_call(rc_arena *arena, const rc_kernel *kernel, rc_node *node,
                        const rc_python *operands);

void rc_emit_kernels(const rc_pypto_emitter *emitter, rc_text *text);
void rc_emit_model(const rc_pypto_emitter *emitter, rc_text *text);
void rc_emit_manifest(const rc_pypto_emitter *emitter, rc_text *text);
void rc_emit_report(const rc_pypto_emitter *emitter, rc_text *text);
void rc_emit_weights(const rc_pypto_emitter *emitter, rc_sink *sink);

/* The most that any of the kernel's tiles takes of that memory. */
int64_t rc_peak_bytes(const rc_kernel *kernel, size_t memory);

#endif
