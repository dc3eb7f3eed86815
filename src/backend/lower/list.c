/* --list-ops, from the declarations of the primitives and the lowering rules. */
#include "backend/plan/planner.h"

static void add_exported(rc_match *m, rc_rewriter *rewriter, const char *name, const char *between,
                         const char *fallback, rc_text *text)
{
    rc_term term = rc_exported(rewriter, name);
    size_t count = 0;
    rc_text_printf(text, " ");
    if (term->kind == RC_TERM_STRING)
        rc_text_add(text, term->string);
    else if (!rc_length(m, term, &count))
        rc_text_printf(text, "%s", fallback);
    for (size_t i = 0; i < count; i++) {
        rc_text_printf(text, "%s", i ? between : "");
        rc_term_print(m, rc_item(m, term, i), text);
    }
    rc_text_printf(text, " |");
}

/* Checking a node without operands stops at the first `require`, after the `let`s that we need. */
static void list_primitive(rc_model *model, rc_rewriter *rewriter, const rc_op *op, rc_text *text)
{
    rc_node *node = rc_node_new(model->graph, 0, 1);
    node->op = op;
    node->schema = op->schemas;
    rc_node_set_output(node, 0, rc_value_new(model->graph, (rc_str){0}));
    rc_check_primitive(rewriter, node, NULL, 0);
    if (rc_exported(rewriter, "call")->kind != RC_TERM_STRING)
        return;
    rc_match m = {.arena = model->arena, .symbols = model->symbols};
    rc_text_printf(text, "| %s |", op->name);
    add_exported(&m, rewriter, "call", "", "", text);
    add_exported(&m, rewriter, "dtypes", " ", "any", text);
    add_exported(&m, rewriter, "ranks", " to ", "any", text);
    add_exported(&m, rewriter, "note", "", "", text);
    rc_text_printf(text, "\n");
}

static void list_kernels(rc_arena *arena, rc_rulebook *book, const rc_chip *chip, rc_text *text)
{
    rc_rewrite_settings settings = RC_DEFAULT_REWRITE_SETTINGS;
    settings.chip = chip;
    rc_model *model = rc_model_new(arena);
    rc_rewriter *rewriter = rc_rewriter_new(model->arena, model, book, &settings);
    rc_text_printf(text, "| Primitive | PyPTO | Dtypes | Ranks | Also |\n|---|---|---|---|---|\n");
    const rc_op *op;
    for (size_t id = RC_OP_COUNT; (op = rc_rulebook_op(book, id)); id++)
        if (!op->domain)
            list_primitive(model, rewriter, op, text);
    rc_text_printf(text, "\n");
    rc_arena_free(model->arena);
}

static void list_lowered(const rc_rulebook *book, const rc_chip *chip, rc_text *text)
{
    enum { LINE_WIDTH = 80 };
    size_t line_start = text->length;
    for (size_t id = 0; id < RC_OP_COUNT; id++) {
        if (!rc_rulebook_lowers(book, chip, &rc_ops[id]))
            continue;
        if (text->length - line_start > LINE_WIDTH) {
            rc_text_printf(text, "\n");
            line_start = text->length;
        }
        rc_text_printf(text, "%s%s", text->length > line_start ? " " : "", rc_ops[id].name);
    }
    rc_text_printf(text, "\n");
}

void rc_list_ops(rc_arena *arena, rc_rulebook *book, const char *name, rc_text *text)
{
    const rc_chip *chip = rc_rulebook_chip_named(book, rc_str_of(name));
    if (chip->runs_onnx) {
        rc_text_printf(text, "%s runs every ONNX operator.\n", name);
        return;
    }
    if (rc_leaves_onnx(chip))
        list_kernels(arena, book, chip, text);
    rc_text_printf(text, "ONNX operators with a lowering:\n\n");
    list_lowered(book, chip, text);
}
