#include "checker/search/generator.h"

enum { MAX_DRAWN_ELEMENTS = 96, REPAIRS = 8 };

/* The other dtypes come up where a rule or its tests name them. */
static const rc_dtype common_dtypes[] = {
    RC_F32, RC_F32, RC_F32, RC_F32, RC_F32, RC_F32, RC_F32, RC_F16, RC_F16, RC_F64,  RC_I64,
    RC_I64, RC_I32, RC_I32, RC_I8,  RC_U8,  RC_I16, RC_U16, RC_U32, RC_U64, RC_BOOL, RC_BF16};

rc_generator *rc_generator_new(rc_arena *arena, rc_random *random, rc_harness *harness,
                               const rc_pass_def *pass, rc_operator_log *log)
{
    rc_generator *gen = RC_NEW(arena, rc_generator);
    *gen = (rc_generator){arena, random, harness, pass, .log = log};
    gen->usual_dtype = RC_PICK(random, common_dtypes);
    gen->usual_size = rc_one_in(random, 2) ? 2 : rc_between(random, 1, 4);
    gen->usual_size_odds = rc_below(random, 5);
    gen->constant_odds = rc_one_in(random, 2) ? 4 : rc_below(random, 4);
    gen->allows_empty = rc_one_in(random, 8);
    return gen;
}

rc_platform rc_draw_platform(rc_generator *gen)
{
    rc_random *random = gen->random;
    rc_range opsets = rc_opsets_for(gen->pass);
    const char *const *families = gen->pass->families;
    bool needs_a_chip = families || gen->pass->stage == RC_STAGE_LOWER;
    size_t chips = needs_a_chip ? rc_harness_chip_count(gen->harness, families) : 0;
    rc_platform platform = {opsets.high, NULL};
    if (!rc_one_in(random, 4))
        platform.opset = rc_between(random, opsets.low, opsets.high);
    if (chips)
        platform.chip = rc_harness_chip(gen->harness, families, rc_below(random, chips));
    return platform;
}

void rc_generator_set_platform(rc_generator *gen, rc_platform platform)
{
    const rc_test_model *scratch = gen->scratch;
    gen->opset = platform.opset;
    if (!scratch || scratch->platform.opset != platform.opset ||
        scratch->platform.chip != platform.chip)
        gen->scratch = rc_test_model_new(gen->arena, gen->harness, platform);
}

const rc_schema *rc_generator_schema(const rc_generator *gen, const rc_op *op)
{
    return rc_schema_at(op, gen->opset);
}

int64_t rc_draw_size(rc_generator *gen)
{
    static const int64_t sizes[] = {1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6};
    if (gen->allows_empty && rc_one_in(gen->random, 4))
        return 0;
    return rc_below(gen->random, 4) < gen->usual_size_odds ? gen->usual_size
                                                           : RC_PICK(gen->random, sizes);
}

rc_case_shape rc_draw_shape(rc_generator *gen, int lowest_rank, int highest_rank)
{
    static const int ranks[] = {0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5};
    rc_case_shape shape = {.rank = RC_PICK(gen->random, ranks)};
    if (shape.rank < lowest_rank || shape.rank > highest_rank)
        shape.rank = (int)rc_between(gen->random, lowest_rank, highest_rank);
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = rc_draw_size(gen);
    while (rc_shape_count(shape) > MAX_DRAWN_ELEMENTS) {
        int64_t *size = &shape.dims[rc_below(gen->random, (size_t)shape.rank)];
        *size = (*size + 1) / 2;
    }
    return shape;
}

rc_dtype rc_draw_dtype(rc_generator *gen, rc_dtype_set allowed)
{
    rc_dtype candidates[RC_COUNT(common_dtypes)];
    size_t count = 0;
    for (size_t i = 0; i < RC_COUNT(common_dtypes); i++)
        if (rc_dtype_in(common_dtypes[i], allowed))
            candidates[count++] = common_dtypes[i];
    if (count)
        return candidates[rc_below(gen->random, count)];
    allowed &= ~(rc_dtype_set)1;
    return allowed ? (rc_dtype)__builtin_ctzll(allowed) : RC_NO_DTYPE;
}

/* ---- Keeping a case valid ---- */

bool rc_validate_node(rc_generator *gen, rc_case_node *node)
{
    rc_outcome outcome = rc_case_node_evaluate(gen->arena, gen->scratch, node);
    rc_operator_log *log = gen->log;
    log->has_run[node->op->id] |= outcome == RC_EVALUATED;
    if (outcome == RC_UNSUPPORTED && !log->has_run[node->op->id])
        log->unsupported = node->op;
    return outcome == RC_EVALUATED;
}

/* A free leaf keeps its elements if it can, since the rule's guards may depend on them. */
static rc_case_value *redrawn(rc_generator *gen, const rc_case_node *node, rc_link link)
{
    rc_case_value *old = link.value, *fresh = rc_draw_operand(gen, node, link.operand, NULL);
    if (!fresh || fresh->producer)
        return fresh;
    const rc_tensor *drawn = fresh->fact.tensor;
    fresh->is_constant = old->is_constant;
    rc_case_value *converted = RC_COPY(gen->arena, rc_case_value, old, 1);
    rc_case_shape shape = rc_shape_of(drawn->dtype != old->fact.dtype ? old->fact.tensor : drawn);
    return old->is_free && rc_leaf_convert(gen->arena, converted, drawn->dtype, shape) ? converted
                                                                                       : fresh;
}

/* Each try replaces more of the node's own leaves, and its first operand last of all. */
static bool repair(rc_generator *gen, rc_case_node *node, const rc_case_value *kept)
{
    const rc_schema *schema = rc_generator_schema(gen, node->op);
    size_t count = node->links.count;
    const rc_link *links = RC_COPY(gen->arena, rc_link, node->links.items, count);
    for (size_t tries = 0; schema && count && tries < REPAIRS; tries++) {
        size_t chosen = rc_below(gen->random, count);
        bool *is_redrawn = RC_NEW_ARRAY(gen->arena, bool, count);
        node->links.count = 0;
        for (size_t i = 0; i < count; i++) {
            const rc_case_value *value = links[i].value;
            is_redrawn[i] = !value->producer && value != kept && value->use_count < 2 &&
                            (i > 0 || tries >= REPAIRS / 2) &&
                            (i == chosen || rc_below(gen->random, REPAIRS) < tries);
            if (!is_redrawn[i])
                rc_link_add(gen->arena, node, links[i].operand, links[i].value);
        }
        if (node->links.count == count)
            continue;
        rc_link *mended = RC_COPY(gen->arena, rc_link, links, count);
        for (size_t i = 0; i < count; i++) {
            if (is_redrawn[i])
                rc_link_add(gen->arena, node, links[i].operand,
                            mended[i].value = redrawn(gen, node, links[i]));
        }
        node->links.count = 0; /* back into their order, which matters in a variadic operand */
        for (size_t i = 0; i < count; i++)
            rc_link_add(gen->arena, node, mended[i].operand, mended[i].value);
        if (rc_validate_node(gen, node))
            return true;
    }
    return false;
}

bool rc_validate_case(rc_generator *gen, rc_case *test_case, bool repairs,
                      const rc_case_value *kept)
{
    rc_generator_set_platform(gen, test_case->platform);
    rc_case_update_lists(test_case);
    for (size_t i = 0; i < test_case->nodes.count; i++) {
        rc_case_node *node = test_case->nodes.items[i];
        if (!rc_validate_node(gen, node) && !(repairs && repair(gen, node, kept)))
            return false;
    }
    for (size_t i = 0; i < test_case->outputs.count; i++)
        if (!test_case->outputs.items[i]->fact.tensor &&
            !test_case->outputs.items[i]->fact.sequence)
            return false;
    rc_case_update_lists(test_case);
    return true;
}
