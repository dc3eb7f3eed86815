/* librulec: rewrites ONNX models and lowers them to tile kernels.
 *
 * The library keeps no global state, never prints and never exits. Structs that it returns are its
 * own, and later versions may add fields at their ends. */
#ifndef RULEC_H
#define RULEC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define RC_API __attribute__((visibility("default")))
#else
#define RC_API
#endif

typedef struct rc_context rc_context;
typedef struct rc_model rc_model;
typedef struct rc_optimizer rc_optimizer;
typedef struct rc_rules rc_rules;

typedef enum rc_status {
    RC_OK = 0,
    RC_ERROR_MEMORY,      /* an allocation failed */
    RC_ERROR_IO,          /* a file could not be read or written */
    RC_ERROR_INPUT,       /* a model or a rule is malformed */
    RC_ERROR_ARGUMENT,    /* the call itself is wrong, such as an unknown pass */
    RC_ERROR_LIMIT,       /* a documented limit was passed */
    RC_ERROR_UNSUPPORTED, /* valid input that cannot be converted or lowered */
    RC_ERROR_MISMATCH,    /* verification found a different result */
    RC_ERROR_CANCELLED,   /* the progress callback asked to stop */
    RC_ERROR_INTERNAL     /* a self-check found a fault in rulec itself */
} rc_status;

/* Such as "0.1.0". */
RC_API const char *rc_version(void);

/* ---- Contexts ---- */

/* A dump has many lines, and comes only under the option print-after. */
typedef enum rc_log_level { RC_LOG_WARNING, RC_LOG_NOTE, RC_LOG_TRACE, RC_LOG_DUMP } rc_log_level;

/* Like realloc, but a size of 0 frees the block. */
typedef void *rc_allocate_fn(void *user, void *block, size_t size);
typedef void rc_log_fn(void *user, rc_log_level level, const char *message);
/* Returns nonzero to cancel the call in progress. */
typedef int rc_progress_fn(void *user, const char *task, uint64_t done, uint64_t total);
/* Returns nonzero if the bytes could not be written. */
typedef int rc_write_fn(void *user, const void *bytes, size_t size);

/* A context serves one thread at a time. `allocate` may be NULL, for the C library's allocator.
 * Returns NULL when out of memory. */
RC_API rc_context *rc_context_new(rc_allocate_fn *allocate, void *user);
/* Also frees whatever was made from the context. */
RC_API void rc_context_free(rc_context *context);
RC_API void rc_context_set_log(rc_context *context, rc_log_fn *log, void *user);
RC_API void rc_context_set_progress(rc_context *context, rc_progress_fn *progress, void *user);
/* Why the last call failed. Valid until the next call on the context. */
RC_API const char *rc_context_message(const rc_context *context);

/* ---- Optimizers: rule sets and options, for any number of models ---- */

/* The rules that come with the library. `rulec` compiles others to functions like this one. */
RC_API const rc_rules *rc_stock_rules(void);

/* Earlier sets' rules are tried first. */
RC_API rc_status rc_optimizer_new(rc_context *context, const rc_rules *const *sets, size_t count,
                                  rc_optimizer **optimizer);
RC_API void rc_optimizer_free(rc_optimizer *optimizer);

typedef struct rc_option_info {
    const char *name;
    const char *value; /* its form, such as "NAME=N"; NULL for a switch */
    const char *help;
} rc_option_info;

/* NULL past the end. */
RC_API const rc_option_info *rc_option(size_t index);
/* As --NAME VALUE does for rulec-opt. The value of a switch is NULL. */
RC_API rc_status rc_optimizer_set(rc_optimizer *optimizer, const char *name, const char *value);

typedef struct rc_pass_info {
    const char *name;
    const char *help;
    const char *parent; /* the pass that it is part of, or NULL */
    int is_enabled;     /* under the options set so far */
} rc_pass_info;

/* The passes that can be chosen, then NULL. */
RC_API const rc_pass_info *rc_optimizer_pass(const rc_optimizer *optimizer, size_t index);
/* The chips that can be lowered for, then NULL. */
RC_API const char *rc_optimizer_chip(const rc_optimizer *optimizer, size_t index);
/* 1 if lowering for the chip writes a folder of kernels, and 0 if it gives an ONNX model. */
RC_API int rc_optimizer_writes_folder(const rc_optimizer *optimizer, const char *chip);
/* What a chip's primitives accept and which operators can be lowered, as Markdown. */
RC_API rc_status rc_optimizer_list_ops(const rc_optimizer *optimizer, const char *chip,
                                       rc_write_fn *write, void *user);

/* ---- Models ---- */

/* The path "-" is standard input. The weights stay in the file, so do not write into it. */
RC_API rc_status rc_model_load(rc_context *context, const char *path, rc_model **model);
/* Borrows the bytes until the model is freed. External data is looked for in `data_folder`, and
 * refused if that is NULL. */
RC_API rc_status rc_model_load_buffer(rc_context *context, const void *bytes, size_t size,
                                      const char *data_folder, rc_model **model);
RC_API void rc_model_free(rc_model *model);

/* After a failure, the model can only be freed. */
RC_API rc_status rc_model_optimize(rc_model *model, const rc_optimizer *optimizer);
/* Optimizes the model, lowers it for the chip and writes the result to `path`. If that is a folder
 * of kernels, the model cannot be optimized again or saved as ONNX. If it is an ONNX model, `path`
 * may be NULL, which leaves the saving to the caller. */
RC_API rc_status rc_model_lower(rc_model *model, const rc_optimizer *optimizer, const char *chip,
                                const char *path);

typedef enum rc_output {
    RC_OUTPUT_ONNX,          /* with external data if it came with any, or would not fit without */
    RC_OUTPUT_ONNX_SINGLE,   /* with the weights inside */
    RC_OUTPUT_ONNX_EXTERNAL, /* with the weights in a file beside it */
    RC_OUTPUT_TEXT,          /* a line a node */
    RC_OUTPUT_DOT,           /* for Graphviz, with the changes marked */
    RC_OUTPUT_REPORT,        /* the statistics, as JSON */
    RC_OUTPUT_DEPFILE /* for make and ninja: what was last saved or lowered, and its sources */
} rc_output;

typedef struct rc_destination {
    rc_output output;
    const char *path;
} rc_destination;

/* Tells before any work whether all these can be saved, after lowering to `folder` unless that is
 * NULL, without one replacing another. Saving and lowering check their own paths in any case. */
RC_API rc_status rc_model_check_outputs(const rc_model *model, const char *folder,
                                        const rc_destination *destinations, size_t count);

/* A failure leaves what was at the path as it was. The path "-" is standard output. Only a model
 * may replace a model, and nothing may replace a model's data or a lowered folder's other files. */
RC_API rc_status rc_model_save(rc_model *model, rc_output output, const char *path);
/* These two keep the weights inside the model. The buffer is valid until the next call of
 * rc_model_save_buffer, or until the model is freed. */
RC_API rc_status rc_model_save_stream(rc_model *model, rc_output output, rc_write_fn *write,
                                      void *user);
RC_API rc_status rc_model_save_buffer(rc_model *model, rc_output output, const void **bytes,
                                      size_t *size);

/* ---- What has happened to a model since it was loaded ---- */

typedef struct rc_operator_count {
    const char *name; /* "Gather", or "com.microsoft.FastGelu" outside the default domain */
    uint64_t before, after;
} rc_operator_count;

typedef struct rc_pass_count {
    const char *name;
    uint64_t rewrites;
} rc_pass_count;

typedef struct rc_statistics {
    uint64_t nodes_before, nodes_after; /* those of subgraphs and functions included */
    uint64_t bytes_before, bytes_after; /* external data included; 0 after, until it is saved */
    const rc_operator_count *const *operators; /* by name */
    size_t operator_count;
    const rc_pass_count *const *passes; /* those that fired, in the order of rc_optimizer_pass */
    size_t pass_count;
    const char *program; /* a line about the kernels, or NULL unless it was lowered */
    double load_seconds, optimize_seconds, lower_seconds, verify_seconds, save_seconds;
    /* By rules that `rulec prove` has proved, by other rules, and by passes that are not rules. */
    uint64_t proved_rewrites, unproved_rewrites, built_in_rewrites;
} rc_statistics;

RC_API const rc_statistics *rc_model_statistics(const rc_model *model);

/* ---- Reading a model's graph ---- */

typedef struct rc_graph_info rc_graph_info;

typedef struct rc_value_info {
    const char *name;
    int dtype;           /* as in ONNX's TensorProto.DataType; 0 if unknown or not a tensor */
    int rank;            /* -1 if unknown */
    const int64_t *dims; /* -1 for one that is not a known number */
    int has_data;        /* whether rc_model_read_data can read it */
    uint64_t data_size;
} rc_value_info;

/* At most one of the arrays is set. A single value is an array of one. */
typedef struct rc_attribute_info {
    const char *name;
    int type; /* as in ONNX's AttributeProto.AttributeType */
    size_t count;
    const float *floats;
    const int64_t *ints;
    const char *const *strings;
    const rc_value_info *const *tensors;
    const rc_graph_info *const *graphs;
} rc_attribute_info;

typedef struct rc_node_info {
    const char *name, *type, *domain;
    const rc_value_info *const *inputs, *const *outputs; /* an omitted one is NULL */
    const rc_attribute_info *const *attributes;
    size_t input_count, output_count, attribute_count;
} rc_node_info;

struct rc_graph_info {
    const rc_value_info *const *inputs, *const *outputs;
    const rc_node_info *const *nodes; /* each after those that it depends on */
    size_t input_count, output_count, node_count;
};

/* A snapshot of the graph, in which all uses of a value are the same pointer. It is valid until the
 * next call of this function, or until the model is freed. */
RC_API rc_status rc_model_describe(rc_model *model, const rc_graph_info **graph);
/* Fills `data_size` bytes with an initializer or a tensor attribute, as in ONNX's raw_data. */
RC_API rc_status rc_model_read_data(rc_model *model, const rc_value_info *value, void *bytes);

/* ---- In librulec-opt.a, which does print ---- */

/* All of rulec-opt, with `own_rules`, unless that is NULL, ahead of the stock ones. */
int rc_optimizer_main(int argc, char **argv, const rc_rules *own_rules);

#ifdef __cplusplus
}
#endif

#endif
