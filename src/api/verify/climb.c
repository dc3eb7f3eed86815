#include "api/verify/climb.h"

#include <math.h>
#include <stdlib.h>

#include "api/verify/cone.h"

enum {
    FREE_MOVES = 8,     /* that a climb may try even if no work is left */
    RANDOM_MOVES = 48,  /* for conditions that no single move satisfies */
    MAX_SIZE = 1 << 20, /* of a dimension that we choose */
    SMALL_SIZE = 16
};

typedef RC_VECTOR(int64_t) size_list;
typedef RC_VECTOR(rc_fill) fill_list;

/* Keeps the attempt as the best, or frees it. Returns whether it was kept. */
static bool try_move(rc_search *s, rc_graded_trial *a, bool has_changed)
{
    if (has_changed && (s->work_left > 0 || s->moves < FREE_MOVES)) {
        s->moves++;
        a->grade = rc_grade_trial(s, a);
    }
    bool is_kept = rc_is_better_trial(a, s->best);
    rc_arena_free(is_kept ? s->best->run.arena : a->run.arena);
    s->best = is_kept ? a : s->best;
    return is_kept;
}

/* The sizes that one move changes together. */
typedef enum size_group {
    ONE_SIZE,
    SAME_NAME,
    SAME_PLACE,
    SIDES_OF_NCHW,
    SIDES_OF_NHWC,
    BATCH_OR_REST,
    GROUP_COUNT
} size_group;

static bool in_group(size_group group, const rc_free_size *a, const rc_free_size *b)
{
    switch (group) {
    case SAME_NAME:
        return a->name.length && rc_str_equal(a->name, b->name);
    case SAME_PLACE:
        return a->rank == b->rank && a->axis == b->axis;
    case SIDES_OF_NCHW:
        return a->rank > 3 && b->rank == a->rank && a->axis > 1 && b->axis > 1;
    case SIDES_OF_NHWC:
        return a->rank == 4 && b->rank == 4 && a->axis % 3 != 0 && b->axis % 3 != 0;
    case BATCH_OR_REST:
        return (a->axis == 0) == (b->axis == 0);
    default:
        return a == b;
    }
}

/* A group is tried once, for its first member that matters, and not if it has no other. */
static bool try_size(rc_search *s, const bool *matters, size_group group, size_t first,
                     int64_t size)
{
    const rc_free_size *sizes = s->space->sizes.items;
    size_t members = 0;
    bool has_changed = false;
    for (size_t i = 0; i < s->space->sizes.count; i++) {
        if (!in_group(group, &sizes[first], &sizes[i]))
            continue;
        if (i < first && matters[i])
            return false;
        members++;
        has_changed |= s->best->trial.sizes[i] != size;
    }
    if (!has_changed || (members < 2 && group != ONE_SIZE))
        return false;
    rc_graded_trial *a = rc_graded_trial_new(s, &s->best->trial);
    for (size_t i = 0; i < s->space->sizes.count; i++)
        if (in_group(group, &sizes[first], &sizes[i]))
            a->trial.sizes[i] = size;
    return try_move(s, a, true);
}

/* Small sizes are the cheapest, but 1 and 0 test the least, so they come after the others. */
static int64_t preference(int64_t size)
{
    return size < 2 ? SMALL_SIZE + 2 - size : size <= SMALL_SIZE ? size : size + 2;
}

static int by_preference(const void *a, const void *b)
{
    return (int)(preference(*(const int64_t *)a) - preference(*(const int64_t *)b));
}

static void add_size(rc_arena *arena, size_list *list, double size)
{
    bool is_new = size >= 0 && size <= MAX_SIZE;
    for (size_t i = 0; i < list->count && is_new; i++)
        is_new = list->items[i] != (int64_t)size;
    if (is_new)
        RC_PUSH(arena, list, (int64_t)size);
}

/* The sides of images and the lengths of audio that models are usually made for. */
static const int usual_sizes[] = {18,   20,   24,   28,   30,   32,    40,    48,   56,  64,
                                  80,   96,   112,  128,  160,  192,   224,   256,  288, 320,
                                  384,  416,  448,  480,  512,  518,   576,   640,  768, 800,
                                  1024, 1536, 2048, 4096, 8192, 16000, 32768, 65536};

static size_list candidate_sizes(rc_arena *arena, const rc_search *s, const rc_cone *cone)
{
    const rc_graded_trial *best = s->best;
    size_list current = {0}, list = {0};
    for (size_t i = 0; i < s->space->sizes.count; i++)
        add_size(arena, &current, (double)best->trial.sizes[i]);
    for (size_t i = 0; i < current.count; i++)
        for (size_t k = 0; k <= i; k++)
            add_size(arena, &list, (double)(current.items[i] + current.items[k]));
    for (int size = 0; size <= (best->enters_goal ? SMALL_SIZE : 4); size++)
        add_size(arena, &list, size);
    for (size_t i = 0; i < cone->constants.count; i++)
        for (int offset = -1; offset <= 1; offset++)
            add_size(arena, &list, cone->constants.items[i] + offset);
    /* The node that failed often shows the size that it wants, perhaps after a stride. */
    for (size_t i = 0; i < best->run.last_sizes.count && best->enters_goal; i++)
        for (int stride = 1; stride <= 4; stride *= 2)
            add_size(arena, &list, (double)best->run.last_sizes.items[i] * stride);
    for (size_t i = 0; i < RC_COUNT(usual_sizes) && best->enters_goal; i++)
        add_size(arena, &list, usual_sizes[i]);
    qsort(list.items, list.count, sizeof *list.items, by_preference);
    return list;
}

static fill_list candidate_fills(rc_arena *arena, const rc_search *s, const rc_cone *cone)
{
    static const rc_fill usual[] = {{RC_FILL_MASK, 0, 0},     {RC_FILL_RANGE, 0.0625, 1},
                                    {RC_FILL_RANGE, 1, 1},    {RC_FILL_RANGE, 0, 0},
                                    {RC_FILL_COUNTING, 0, 0}, {RC_FILL_RANGE, -2, -0.0625}};
    fill_list list = {0};
    for (size_t i = 0; i < RC_COUNT(usual); i++)
        RC_PUSH(arena, &list, usual[i]);
    if (s->best->grade == RC_DEGENERATE && s->best->enters_goal)
        return list;
    for (size_t i = 0; i < cone->constants.count; i++) {
        double number = cone->constants.items[i], step = fmax(fabs(number) / 4, 1);
        RC_PUSH(arena, &list, (rc_fill){RC_FILL_RANGE, number, number});
        RC_PUSH(arena, &list, (rc_fill){RC_FILL_RANGE, number + step, number + 2 * step});
        RC_PUSH(arena, &list, (rc_fill){RC_FILL_RANGE, number - 2 * step, number - step});
    }
    /* An input may hold the length of another. */
    size_list lengths = {0};
    for (size_t i = 0; i < s->space->sizes.count; i++)
        add_size(arena, &lengths, (double)s->best->trial.sizes[i]);
    for (size_t i = 0; i < s->best->run.last_sizes.count && s->best->enters_goal; i++)
        add_size(arena, &lengths, (double)s->best->run.last_sizes.items[i]);
    for (size_t i = 0; i < lengths.count; i++)
        RC_PUSH(arena, &list,
                (rc_fill){RC_FILL_RANGE, (double)lengths.items[i], (double)lengths.items[i]});
    return list;
}

/* What the moves at one node can change, and to what. */
typedef struct choices {
    bool *size_matters, *fill_matters;
    size_list sizes;
    fill_list fills;
} choices;

static choices choices_at(rc_arena *arena, const rc_search *s, const rc_node *node)
{
    const rc_input_space *space = s->space;
    rc_cone cone = rc_cone_of(arena, node);
    choices c = {RC_NEW_ARRAY(arena, bool, space->sizes.count),
                 RC_NEW_ARRAY(arena, bool, space->input_count), candidate_sizes(arena, s, &cone),
                 candidate_fills(arena, s, &cone)};
    for (size_t i = 0; i < space->input_count; i++) {
        c.fill_matters[i] = space->is_free[i] && cone.inputs[i] == RC_ON_CONTENTS;
        for (size_t k = 0; k < space->sizes.count && cone.inputs[i]; k++)
            c.size_matters[k] = c.size_matters[k] || rc_input_has_size(space, i, k);
    }
    return c;
}

static bool try_sizes(rc_search *s, const choices *c)
{
    for (size_t i = 0; i < c->sizes.count; i++)
        for (size_group group = 0; group < GROUP_COUNT; group++)
            for (size_t k = 0; k < s->space->sizes.count; k++)
                if (c->size_matters[k] && try_size(s, c->size_matters, group, k, c->sizes.items[i]))
                    return true;
    return false;
}

/* Fills the inputs in [first, end) that matter and are floats, or else those that are not. */
static bool try_fill(rc_search *s, const choices *c, size_t first, size_t end, bool floats,
                     rc_fill fill)
{
    rc_graded_trial *a = rc_graded_trial_new(s, &s->best->trial);
    size_t changed = 0;
    for (size_t i = first; i < end; i++) {
        if (c->fill_matters[i] && rc_dtype_is_float(s->space->facts[i].dtype) == floats) {
            a->trial.fills[i] = fill;
            changed++;
        }
    }
    /* A move of all the inputs repeats a move of one, unless it changes several. */
    return try_move(s, a, changed > (end - first > 1));
}

/* One input at a time comes first, because that leaves the others varied. */
static bool try_fills(rc_search *s, const choices *c, bool floats)
{
    size_t count = s->space->input_count;
    for (size_t i = 0; i < c->fills.count; i++) {
        for (size_t k = count; k-- > 0;)
            if (try_fill(s, c, k, k + 1, floats, c->fills.items[i]))
                return true;
        if (count > 1 && try_fill(s, c, 0, count, floats, c->fills.items[i]))
            return true;
    }
    return false;
}

static bool try_at_random(rc_search *s, const choices *c)
{
    for (uint64_t move = 1; move <= RANDOM_MOVES; move++) {
        rc_graded_trial *a = rc_graded_trial_new(s, &s->best->trial);
        uint64_t bits = a->trial.seed = rc_hash_word(a->trial.seed, move);
        bool has_changed = false;
        for (size_t i = 0; i < s->space->input_count; i++) {
            bits = rc_hash_word(bits, i + 1);
            has_changed |= c->fill_matters[i];
            if (c->fill_matters[i] && bits >> 62)
                a->trial.fills[i] = c->fills.items[bits % c->fills.count];
        }
        for (size_t i = 0; i < s->space->sizes.count; i++) {
            bits = rc_hash_word(bits, i + 1);
            has_changed |= c->size_matters[i];
            if (c->size_matters[i] && bits >> 63)
                a->trial.sizes[i] = c->sizes.items[bits % c->sizes.count];
        }
        if (try_move(s, a, has_changed))
            return true;
    }
    return false;
}

/* Makes one move that is better, if there is any. */
static bool improve(rc_search *s)
{
    rc_grade grade = s->best->grade;
    bool enters_goal = s->best->enters_goal;
    const rc_node *obstacle = !enters_goal             ? s->goal->owner
                              : grade == RC_DEGENERATE ? s->space->model->graph->results
                                                       : s->best->run.stopped_at;
    if (!obstacle)
        return false;
    rc_arena *arena = rc_arena_new(s->arena);
    choices c = choices_at(arena, s, obstacle);
    bool is_improved;
    if (!enters_goal)
        is_improved = try_fills(s, &c, false) || try_sizes(s, &c) || try_fills(s, &c, true) ||
                      try_at_random(s, &c);
    else if (grade == RC_FAILS_DRY_RUN)
        is_improved = try_sizes(s, &c) || try_fills(s, &c, false) || try_fills(s, &c, true);
    else
        is_improved = try_fills(s, &c, false) || try_fills(s, &c, true) ||
                      (grade == RC_FAILS && try_sizes(s, &c));
    rc_arena_free(arena);
    return is_improved;
}

bool rc_climb(rc_search *s, rc_graded_trial *start)
{
    s->best = start;
    s->moves = 0;
    while (improve(s))
        continue;
    bool is_found = s->best->enters_goal && s->best->grade >= RC_DEGENERATE;
    if (is_found)
        RC_PUSH(s->arena, &s->found, s->best);
    return is_found;
}
