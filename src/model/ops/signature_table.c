/* The table of signatures, and the shorthand that it is written in. */
#include "model/ops/signature.h"

/* clang-format off */
#define ITEMS(...) __VA_ARGS__
#define ARRAY(type, items) ((const type[]){ITEMS items})
#define LENGTH(type, items) (sizeof ARRAY(type, items) / sizeof(type))
#define TEXT(literal) {literal, sizeof literal - 1}

/* Attributes. Two types matter only in that a node's attribute must have the same. */
enum { RC_ATTRIBUTE_SPARSE_TENSOR = 11, RC_ATTRIBUTE_TYPE_PROTO = 13 };
#define NO_DEFAULT(word, kind) {.name = TEXT(word), .type = (rc_attribute_type)RC_ATTRIBUTE_##kind}
#define DEFAULT(word, kind, field, item, items) \
    {.name = TEXT(word), .type = kind, .count = LENGTH(item, items), .field = ARRAY(item, items)}
#define DEFAULT_INT(word, kind, ...) DEFAULT(word, RC_ATTRIBUTE_##kind, ints, int64_t, (__VA_ARGS__))
#define DEFAULT_FLOAT(word, kind, ...) DEFAULT(word, RC_ATTRIBUTE_##kind, floats, float, (__VA_ARGS__))
#define DEFAULT_STRING(word, kind, ...) DEFAULT(word, RC_ATTRIBUTE_##kind, strings, rc_str, (__VA_ARGS__))

/* Operands and outputs. */
#define AN(kind, ...) {.type = RC_OPERAND_##kind, .name = __VA_ARGS__}

/* Their forms in one version. */
#define PORT(position, variable) .spelling = RC_AS_INPUT, .index = position, .type_variable = variable
#define IN(position, variable) {PORT(position, variable), .is_required = true}
#define OPT(position, variable) {PORT(position, variable)}
#define MIXED_IN(position, variable) {PORT(position, variable), .is_mixed = true, .is_required = true}
#define MIXED_OPT(position, variable) {PORT(position, variable), .is_mixed = true}
#define NEED(shared) {.spelling = RC_AS_ATTRIBUTE, .attribute = &shared, .is_required = true}
#define ATTR(shared) {.spelling = RC_AS_ATTRIBUTE, .attribute = &shared}
#define NONE {.spelling = RC_NOT_IN_VERSION}

#define SCHEMA(opset, deprecated, operands, outputs, dtypes, runtime_dtypes) \
    {opset, deprecated, ARRAY(rc_form, operands), ARRAY(rc_form, outputs), \
     ARRAY(rc_dtype_set, dtypes), ARRAY(rc_dtype_set, runtime_dtypes)}
#define SINCE(opset, ...) SCHEMA(opset, false, __VA_ARGS__)
#define DEPRECATED(opset, ...) SCHEMA(opset, true, __VA_ARGS__)

#define OP(word, traits, operand_list, output_list, ...) \
    {.name = #word, .domain = "", .id = RC_OP_##word, \
     .operand_count = LENGTH(rc_operand, operand_list), .operands = ARRAY(rc_operand, operand_list), \
     .output_count = LENGTH(rc_operand, output_list), .outputs = ARRAY(rc_operand, output_list), \
     .schema_count = LENGTH(rc_schema, (__VA_ARGS__)), .schemas = ARRAY(rc_schema, (__VA_ARGS__)), \
     ITEMS traits}
/* clang-format on */

#include "model/ops/signature_table.inc"
