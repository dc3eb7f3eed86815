/* A kernel as text, for --print-after plan. */
#include "model/graph/print.h"

#include "backend/ir/ir.h"

static void print_dims(const rc_kernel *kernel, const rc_dim *dims, int rank, rc_text *text)
{
    for (int axis = 0; axis < rank; axis++) {
        rc_text_printf(text, "%s", axis ? ", " : "[");
        rc_dim_print(kernel->model->symbols, dims[axis], text);
    }
    rc_text_printf(text, "]");
}

static void print_typed(const rc_value *value, rc_text *text)
{
    rc_text_printf(text, "%s: %s", rc_value_label(text->arena, value),
                   rc_value_type(text->arena, value));
}

static void print_box(const rc_kernel *kernel, const rc_ir_statement *statement, rc_text *text)
{
    const rc_box *box = &statement->box;
    int rank = box->buffer->fact.rank;
    rc_text_printf(text, "%s", rc_value_label(text->arena, box->buffer));
    if (!statement->step)
        return;
    rc_text_printf(text, " at ");
    print_dims(kernel, box->offsets, rank, text);
    if (rc_has_edge(statement)) {
        rc_text_printf(text, " valid ");
        print_dims(kernel, box->valid, rank, text);
    }
}

static void print_block(const rc_kernel *kernel, const rc_ir_block *block, int indent,
                        rc_text *text);

static void print_statement(const rc_kernel *kernel, const rc_ir_statement *statement, int indent,
                            rc_text *text)
{
    switch (statement->kind) {
    case RC_FOR:
        rc_text_printf(text, "%sfor ", statement->is_unrolled ? "unrolled " : "");
        rc_dim_print(kernel->model->symbols, statement->index, text);
        rc_text_printf(text, " < ");
        rc_dim_print(kernel->model->symbols, statement->count, text);
        print_block(kernel, &statement->body, indent, text);
        break;
    case RC_ALLOCATE:
        rc_text_printf(text, "allocate ");
        print_typed(statement->value, text);
        break;
    case RC_VIEW:
        print_typed(statement->value, text);
        rc_text_printf(text, " = view ");
        print_box(kernel, statement, text);
        break;
    case RC_OP:
        rc_node_print(statement->step->node, text);
        for (size_t i = 0; i < statement->step->tile.rank; i++)
            rc_text_printf(text, "%s%jd", i ? "x" : " tile ",
                           (intmax_t)statement->step->tile.lengths[i]);
        break;
    case RC_STORE:
    case RC_CARRY:
        rc_text_printf(text, "%s %s to ", statement->kind == RC_STORE ? "store" : "carry",
                       rc_value_label(text->arena, statement->value));
        print_box(kernel, statement, text);
        break;
    }
}

static void print_block(const rc_kernel *kernel, const rc_ir_block *block, int indent,
                        rc_text *text)
{
    rc_text_printf(text, " {");
    for (size_t i = 0; i < block->count; i++) {
        rc_text_printf(text, "\n%*s", indent + 2, "");
        print_statement(kernel, &block->items[i], indent + 2, text);
    }
    rc_text_printf(text, "\n%*s}", indent, "");
}

void rc_kernel_print(const rc_kernel *kernel, rc_text *text)
{
    static const char *const kinds[] = {
        [RC_INPUT] = "", [RC_SIZE] = "size ", [RC_OUTPUT] = "out ", [RC_UPDATE] = "update "};
    rc_text_printf(text, "kernel%zu(", kernel->index);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const rc_ir_parameter *parameter = &kernel->parameters.items[i];
        rc_text_printf(text, "%s%s", i ? ", " : "", kinds[parameter->kind]);
        if (parameter->kind == RC_SIZE)
            rc_dim_print(kernel->model->symbols, parameter->symbol, text);
        else
            print_typed(parameter->value, text);
    }
    rc_text_printf(text, ")");
    print_block(kernel, &kernel->body, 0, text);
    rc_text_printf(text, "\n");
}
