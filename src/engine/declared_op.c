/* Operators that rules declare get signatures, so that the engine treats them as it does ONNX's. */
#include "engine/rulebook.h"

rc_declared_op *rc_declared_op_new(rc_arena *arena, const rc_op_name *name, size_t id)
{
    static const rc_dtype_set any_dtype = UINT64_MAX;

    const rc_declaration *declaration = name->declaration;
    int count = declaration->parameter_count;
    if ((unsigned)count > RC_MAX_OPERANDS)
        rc_fail(rc_arena_context(arena), RC_ERROR_LIMIT, "op %s has more than %d operands",
                name->name, RC_MAX_OPERANDS);
    rc_operand *operands = RC_NEW_ARRAY(arena, rc_operand, count);
    rc_form *forms = RC_NEW_ARRAY(arena, rc_form, count);
    uint8_t inputs = 0;
    for (int i = 0; i < count; i++) {
        const rc_parameter *parameter = &declaration->parameters[i];
        const rc_parameter_type *type = rc_parameter_type_named(parameter->type, NULL);
        if (!type)
            rc_fail(rc_arena_context(arena), RC_ERROR_ARGUMENT,
                    "the rules use the type %s, which this librulec is too old to know",
                    parameter->type);
        operands[i] = (rc_operand){.name = parameter->name,
                                   .type = type->operand,
                                   .is_variadic = strcmp(type->name, "tensors") == 0};
        if (type->attribute) {
            rc_attribute attribute = {.name = rc_str_of(parameter->name), .type = type->attribute};
            forms[i] = (rc_form){RC_AS_ATTRIBUTE,
                                 .attribute = RC_COPY(arena, rc_attribute, &attribute, 1)};
        } else {
            forms[i] = (rc_form){RC_AS_INPUT, .index = inputs++, .is_mixed = true};
        }
        forms[i].is_required = !parameter->fallback;
    }

    rc_operand *outputs = RC_NEW_ARRAY(arena, rc_operand, declaration->output_count);
    rc_form *output_forms = RC_NEW_ARRAY(arena, rc_form, declaration->output_count);
    for (int i = 0; i < declaration->output_count; i++) {
        outputs[i].name = declaration->outputs[i].name;
        output_forms[i] =
            (rc_form){RC_AS_INPUT, .is_required = !declaration->outputs[i].is_optional,
                      .index = (uint8_t)i, .is_mixed = true};
    }

    rc_schema schema = {declaration->version, false, forms, output_forms, &any_dtype, NULL};
    rc_declared_op *declared = RC_NEW(arena, rc_declared_op);
    declared->declaration = declaration;
    declared->op = (rc_op){
        .name = name->name,
        .domain = declaration->domain,
        .id = (rc_op_id)id,
        .is_random = declaration->domain && !declaration->meaning, /* for all that we know */
        .operand_count = count,
        .output_count = declaration->output_count,
        .schema_count = 1,
        .operands = operands,
        .outputs = outputs,
        .schemas = RC_COPY(arena, rc_schema, &schema, 1),
    };
    return declared;
}
