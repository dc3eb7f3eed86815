#include "checker/search/generator.h"

enum { MAX_DRAWN_ELEMENTS = 96, REPAIRS = 8 };

/* The other dtypes come up where a rule or its tests name them. */
static const rc_dtype everyday[] = {RC_F32, RC_F32, RC_F32, RC_F32, RC_F32,  RC_F32, RC_F32, RC_F16,
                                    RC_F16, RC_F64, RC_I64, RC_I64, RC_I32,  RC_I32, RC_I8,  RC_U8,
                                    RC_I16, RC_U16, RC_U32, RC_U64, RC_BOOL, RC_BF16};

rc_studio *rc_studio_new(rc_arena *arena, rc_random *random, rc_harness *harness,
                         const rc_pass_def *pass, rc_operator_log *log)
{
    rc_studio *studio = RC_NEW(arena, rc_studio);
    *studio =
        (rc_studio){.arena = arena, .random = random, .harness = harness, .pass = pass, .log = log};
    studio->usual_dtype = RC_PICK(random, everyday);
    studio->usual_size = rc_one_in(random, 2) ? 2 : rc_between(random, 1, 4);
    studio->conformity = rc_below(random, 5);
    studio->constancy = rc_one_in(random, 2) ? 4 : rc_below(random, 4);
    studio->allows_empty = rc_one_in(random, 8);
    return studio;
}

rc_platform rc_draw_platform(rc_studio *studio)
{
    rc_random *random = studio->random;
    rc_range opsets = rc_opsets_for(studio->pass);
    size_t chips =
        studio->pass->stage == RC_STAGE_LOWER ? studio->harness->program->chips.count : 0;
    rc_platform platform = {opsets.high, NULL};
    if (!rc_one_in(random, 4))
        platform.opset = rc_between(random, opsets.low, opsets.high);
    if (chips)
        platform.chip = rc_rulebook_chip(studio->harness->book, rc_below(random, chips));
    return platform;
}

void rc_studio_move(rc_studio *studio, rc_platform platform)
{
    const rc_specimen *bench = studio->bench;
    if (!bench || bench->platform.opset != platform.opset || bench->platform.chip != platform.chip)
        studio->bench = rc_specimen_new(studio->arena, studio->harness, platform);
}

int64_t rc_draw_size(rc_studio *studio)
{
    static const int64_t sizes[] = {1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6};
    if (studio->allows_empty && rc_one_in(studio->random, 4))
        return 0;
    return rc_below(studio->random, 4) < studio->conformity ? studio->usual_size
                                                            : RC_PICK(studio->random, sizes);
}

rc_case_shape rc_draw_box(rc_studio *studio, int lowest_rank, int highest_rank)
{
    static const int ranks[] = {0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5};
    rc_case_shape box = {.rank = RC_PICK(studio->random, ranks)};
    if (box.rank < lowest_rank || box.rank > highest_rank)
        box.rank = (int)rc_between(studio->random, lowest_rank, highest_rank);
    for (int i = 0; i < box.rank; i++)
        box.dims[i] = rc_draw_size(studio);
    while (rc_box_count(box) > MAX_DRAWN_ELEMENTS) {
        int64_t *size = &box.dims[rc_below(studio->random, (size_t)box.rank)];
        *size = (*size + 1) / 2;
    }
    return box;
}

rc_dtype rc_draw_dtype(rc_studio *studio, rc_dtype_set allowed)
{
    rc_dtype candidates[RC_COUNT(everyday)];
    size_t count = 0;
    for (size_t i = 0; i < RC_COUNT(everyday); i++)
        if (rc_dtype_in(everyday[i], allowed))
            candidates[count++] = everyday[i];
    if (count)
        return candidates[rc_below(studio->random, count)];
    allowed &= ~(rc_dtype_set)1;
    return allowed ? (rc_dtype)__builtin_ctzll(allowed) : RC_NO_DTYPE;
}

/* ---- Keeping a sketch valid ---- */

bool rc_settle_step(rc_studio *studio, rc_case_node *step)
{
    rc_outcome outcome = rc_step_evaluate(studio->arena, studio->bench, step);
    rc_operator_log *log = studio->log;
    log->has_run[step->op->id] |= outcome == RC_EVALUATED;
    if (outcome == RC_UNSUPPORTED && !log->has_run[step->op->id])
        log->unsupported = step->op;
    return outcome == RC_EVALUATED;
}

/* A leaf keeps as much as it can, since that may be what the rule needs. */
static rc_case_value *redrawn(rc_studio *studio, const rc_case_node *step, rc_link link)
{
    rc_case_value *old = link.datum, *fresh = rc_draw_operand(studio, step, link.operand, NULL);
    if (!fresh || fresh->step)
        return fresh;
    const rc_tensor *model = fresh->fact.tensor;
    fresh->is_constant = old->is_constant;
    rc_case_value *converted = RC_COPY(studio->arena, rc_case_value, old, 1);
    rc_case_shape box = rc_box_of(model->dtype != old->fact.dtype ? old->fact.tensor : model);
    return old->is_free && rc_leaf_convert(studio->arena, converted, model->dtype, box) ? converted
                                                                                        : fresh;
}

/* Each try replaces more of the step's own leaves, and its first operand last of all. */
static bool repair(rc_studio *studio, rc_case_node *step, const rc_case_value *kept)
{
    const rc_schema *schema = rc_schema_at(step->op, studio->bench->platform.opset);
    size_t count = step->links.count;
    const rc_link *links = RC_COPY(studio->arena, rc_link, step->links.items, count);
    for (size_t tries = 0; schema && count && tries < REPAIRS; tries++) {
        size_t chosen = rc_below(studio->random, count);
        bool *goes = RC_NEW_ARRAY(studio->arena, bool, count);
        step->links.count = 0;
        for (size_t i = 0; i < count; i++) {
            const rc_case_value *datum = links[i].datum;
            goes[i] = !datum->step && datum != kept && datum->use_count < 2 &&
                      (i > 0 || tries >= REPAIRS / 2) &&
                      (i == chosen || rc_below(studio->random, REPAIRS) < tries);
            if (!goes[i])
                rc_step_link(studio->arena, step, links[i].operand, links[i].datum);
        }
        if (step->links.count == count)
            continue;
        rc_link *mended = RC_COPY(studio->arena, rc_link, links, count);
        for (size_t i = 0; i < count; i++) {
            if (goes[i])
                rc_step_link(studio->arena, step, links[i].operand,
                             mended[i].datum = redrawn(studio, step, links[i]));
        }
        step->links.count = 0; /* back into their order, which matters in a variadic operand */
        for (size_t i = 0; i < count; i++)
            rc_step_link(studio->arena, step, mended[i].operand, mended[i].datum);
        if (rc_settle_step(studio, step))
            return true;
    }
    return false;
}

bool rc_settle(rc_studio *studio, rc_sketch *sketch, bool repairs, const rc_case_value *kept)
{
    rc_studio_move(studio, sketch->platform);
    rc_sketch_list(sketch);
    for (size_t i = 0; i < sketch->steps.count; i++) {
        rc_case_node *step = sketch->steps.items[i];
        if (!rc_settle_step(studio, step) && !(repairs && repair(studio, step, kept)))
            return false;
    }
    for (size_t i = 0; i < sketch->outputs.count; i++)
        if (!sketch->outputs.items[i]->fact.tensor && !sketch->outputs.items[i]->fact.sequence)
            return false;
    rc_sketch_list(sketch);
    return true;
}
