/* Deciding which nodes are better computed on transposed values.
 *
 * A rule that calls best_layout() says how to compute one operator in any layout: between
 * Transposes of its inputs and the inverse Transposes of its outputs. Between two nodes that have
 * both been rewritten so, those cancel, as they do against a Transpose that was there already.
 *
 * The region of a Transpose is the connected nodes beside it that have such rules. Each node either
 * turns to the new layout or stays, and a value costs a Transpose if it has nodes of both kinds at
 * its ends. So the best choice is a minimum cut. */
#include "base/cut.h"
#include "engine/match/match.h"
#include "engine/passes/passes.h"

enum { TURNS = RC_CUT_SOURCE, STAYS = RC_CUT_SINK, FIRST_MEMBER, EITHER = -1 };
enum { VIEW_COST = 1, COPY_COST = 3, GUESSED_SIZE = 64 };
/* A region ends at this many nodes, and at a value with more users, such as a table that all the
 * layers of a model share. */
enum { MAX_MEMBERS = 1024, MAX_USERS = 32 };

/* A value, and the nodes at its ends. Each is a member's vertex, TURNS or STAYS. */
typedef struct joint {
    const rc_value *value;
    RC_VECTOR(int) ends;
    bool is_transposed; /* one end is a Transpose that would cancel */
    bool is_free;       /* one end is a Transpose that would merge with the new one */
} joint;

typedef struct layout_region {
    rc_rewriter *rewriter;
    rc_arena *arena;
    const rc_graph *graph;
    rc_layout layout;
    rc_nodes members; /* their vertices count from FIRST_MEMBER */
    RC_VECTOR(joint) joints;
    rc_table vertices;  /* each node that has been met, as a `vertex` */
    rc_table joined;    /* values */
    rc_table *searched; /* the Transposes whose regions are done: after them, and before */
} region;

typedef struct vertex {
    const rc_node *node;
    int side;
} vertex;

#define HASH(item) rc_hash_word(0, (item)->id)

static bool is_same(const void *item, const void *key)
{
    return item == key;
}

static bool is_vertex_of(const void *item, const void *node)
{
    return ((const vertex *)item)->node == node;
}

/* ---- Transposes ---- */

/* Whether transposing moves only axes of length 1, so that a Reshape can do it. */
static bool is_view(const rc_fact *fact, const int64_t *perm)
{
    int64_t last = -1;
    for (int i = 0; i < fact->rank; i++) {
        if (rc_dim_is(fact->dims[perm[i]], 1))
            continue;
        if (perm[i] < last)
            return false;
        last = perm[i];
    }
    return true;
}

static bool has_shape(const rc_fact *after, const rc_fact *before, const int64_t *perm)
{
    for (int i = 0; i < after->rank; i++)
        if (!rc_dim_same(after->dims[i], before->dims[perm[i]]))
            return false;
    return true;
}

/* Axes of length 1 keep their order among themselves, as the others must. */
static bool find_perm_of_view(const rc_fact *before, const rc_fact *after, int64_t *perm)
{
    int next[2] = {0, 0};
    for (int i = 0; i < after->rank; i++) {
        bool is_unit = rc_dim_is(after->dims[i], 1);
        int *axis = &next[is_unit];
        while (*axis < before->rank && rc_dim_is(before->dims[*axis], 1) != is_unit)
            ++*axis;
        if (*axis == before->rank)
            return false;
        perm[i] = (*axis)++;
    }
    return has_shape(after, before, perm);
}

static int64_t *inverse_of(rc_arena *arena, const int64_t *perm, int rank)
{
    int64_t *inverse = RC_NEW_ARRAY(arena, int64_t, rank);
    for (int i = 0; i < rank; i++)
        inverse[perm[i]] = i;
    return inverse;
}

static bool is_permutation(const int64_t *axes, int rank)
{
    uint64_t seen = 0;
    for (int i = 0; i < rank; i++)
        seen |= axes[i] >= 0 && axes[i] < rank ? (uint64_t)1 << axes[i] : 0;
    return __builtin_popcountll(seen) == rank;
}

static bool may_transpose(const rc_node *node)
{
    return rc_node_is(node, RC_OP_Transpose) || rc_node_is(node, RC_OP_Reshape);
}

/* The perm of a Transpose, or of a Reshape that stands for one. NULL for any other node. */
static const int64_t *perm_of(rc_arena *arena, const rc_node *node)
{
    bool is_transpose = rc_node_is(node, RC_OP_Transpose);
    if (!may_transpose(node) || !rc_node_input(node, 0) || !rc_node_output(node, 0))
        return NULL;
    const rc_fact *before = &node->inputs[0].value->fact, *after = &node->outputs[0]->fact;
    int rank = after->rank;
    if (rank < 2 || rank >= 64 || before->rank != rank)
        return NULL;
    const rc_attribute *given = is_transpose ? rc_node_attribute(node, "perm") : NULL;
    if (given)
        return (int)given->count == rank && is_permutation(given->ints, rank) ? given->ints : NULL;
    int64_t *perm = RC_NEW_ARRAY(arena, int64_t, rank);
    for (int i = 0; i < rank; i++)
        perm[i] = rank - 1 - i;
    return is_transpose || find_perm_of_view(before, after, perm) ? perm : NULL;
}

/* ---- Finding a region ---- */

/* A Transpose cancels, or else merges with the new one at no cost. */
static int side_of_transpose(region *r, rc_node *node, const int64_t *perm, bool is_user)
{
    const rc_fact *before = &node->inputs[0].value->fact, *after = &node->outputs[0]->fact;
    const int64_t *wanted =
        is_user ? r->layout.perm : inverse_of(r->arena, r->layout.perm, r->layout.rank);
    bool cancels = is_view(before, perm)
                       ? is_view(before, wanted) && has_shape(after, before, wanted)
                       : memcmp(perm, wanted, (size_t)r->layout.rank * sizeof *perm) == 0;
    if (!cancels)
        return is_view(before, perm) ? STAYS : EITHER;
    *rc_table_place(&r->searched[is_user], HASH(node), is_same, node) = node;
    return TURNS;
}

static bool has_layout_rule(const rc_rewriter *rewriter, const rc_node *node)
{
    return node->op && !node->stays_on_host && rewriter->layout_rules[node->op->id].count;
}

static int side_of(region *r, rc_node *node, bool is_user)
{
    if (!node || node->graph != r->graph)
        return STAYS;
    const int64_t *perm = perm_of(r->arena, node);
    if (!perm && !has_layout_rule(r->rewriter, node))
        return STAYS;
    const vertex *known = rc_table_find(&r->vertices, HASH(node), is_vertex_of, node);
    if (known)
        return known->side;
    /* A Transpose that the region meets at its other end too cannot cancel twice. */
    vertex *met = RC_NEW(r->arena, vertex);
    *met = (vertex){node, STAYS};
    rc_table_add(&r->vertices, HASH(node), met);
    if (perm)
        return side_of_transpose(r, node, perm, is_user);
    if (r->members.count < MAX_MEMBERS) {
        met->side = FIRST_MEMBER + (int)r->members.count;
        RC_PUSH(r->arena, &r->members, node);
    }
    return met->side;
}

static void add_end(region *r, joint *j, int side)
{
    if (side != EITHER)
        RC_PUSH(r->arena, &j->ends, side);
    j->is_transposed |= side == TURNS;
    j->is_free |= side == EITHER;
}

/* Constants are transposed for free, and rules leave the values of other ranks as they are. */
static void add_joint(region *r, rc_value *value, int found_from)
{
    if (!value || value->fact.rank != r->layout.rank || value->fact.tensor)
        return;
    joint j = {.value = value};
    if (value->use_count > MAX_USERS) {
        add_end(r, &j, found_from);
        add_end(r, &j, STAYS);
    } else {
        void **slot = rc_table_place(&r->joined, HASH(value), is_same, value);
        if (*slot)
            return;
        *slot = value;
        add_end(r, &j, side_of(r, value->producer, false));
        RC_EACH_USE (use, value)
            add_end(r, &j, side_of(r, use->node, true));
        if (value->is_kept)
            add_end(r, &j, STAYS);
    }
    RC_PUSH(r->arena, &r->joints, j);
}

static void find_region(region *r, rc_value *start)
{
    add_joint(r, start, STAYS);
    for (size_t i = 0; i < r->members.count; i++) {
        const rc_node *node = r->members.items[i];
        for (size_t k = 0; k < node->input_count; k++)
            add_joint(r, node->inputs[k].value, FIRST_MEMBER + (int)i);
        for (size_t k = 0; k < node->output_count; k++)
            add_joint(r, node->outputs[k], FIRST_MEMBER + (int)i);
    }
}

/* ---- Choosing the nodes to turn ---- */

/* Runtimes fuse an operator with the DequantizeLinears before it and the QuantizeLinear after. In
 * i8, ONNX Runtime also needs that to lead straight to the next DequantizeLinear. */
static bool is_inside_qdq_group(const rc_value *value)
{
    RC_EACH_USE (use, value)
        if (rc_node_is(use->node, RC_OP_QuantizeLinear))
            return true;
    return rc_node_is(value->producer, RC_OP_DequantizeLinear) ||
           (rc_node_is(value->producer, RC_OP_QuantizeLinear) && value->fact.dtype == RC_I8);
}

static int cost_of(const region *r, const joint *j)
{
    if (!j->is_transposed && is_inside_qdq_group(j->value))
        return RC_CUT_NEVER;
    return is_view(&j->value->fact, r->layout.perm) ? VIEW_COST : COPY_COST;
}

/* A single Transpose gains only if it can end in a view, another Transpose or another rank. */
static bool may_gain(const region *r)
{
    size_t chances = 0;
    for (size_t i = 0; i < r->joints.count; i++) {
        const joint *j = &r->joints.items[i];
        chances += j->is_transposed + j->is_free + is_view(&j->value->fact, r->layout.perm);
    }
    for (size_t i = 0; i < r->members.count; i++) {
        const rc_value *output = rc_node_output(r->members.items[i], 0);
        chances += output && output->fact.rank != r->layout.rank;
    }
    return r->members.count && chances > 1;
}

/* A joint is an edge that all of its ends lead into and out of, so it is paid for once. */
static rc_cut *network_of(const region *r)
{
    int next = FIRST_MEMBER + (int)r->members.count;
    rc_cut *cut = rc_cut_new(r->arena, next + 2 * (int)r->joints.count);
    for (size_t i = 0; i < r->joints.count; i++, next += 2) {
        const joint *j = &r->joints.items[i];
        rc_cut_add_edge(cut, next, next + 1, cost_of(r, j));
        for (size_t k = 0; k < j->ends.count; k++) {
            rc_cut_add_edge(cut, j->ends.items[k], next, RC_CUT_NEVER);
            rc_cut_add_edge(cut, next + 1, j->ends.items[k], RC_CUT_NEVER);
        }
    }
    return cut;
}

typedef struct bill {
    size_t nodes, copies;
    double elements; /* that are copied */
} bill;

/* With no cut, for the graph as it is. */
static bill bill_of(const region *r, const rc_cut *cut)
{
    bill total = {0};
    for (size_t i = 0; i < r->joints.count; i++) {
        const joint *j = &r->joints.items[i];
        size_t turned = 0;
        for (size_t k = 0; k < j->ends.count; k++)
            turned += cut ? rc_cut_has(cut, j->ends.items[k]) : j->ends.items[k] == TURNS;
        if (turned == 0 || turned == j->ends.count)
            continue;
        const rc_fact *fact = &j->value->fact;
        double elements = 1;
        for (int k = 0; k < fact->rank; k++)
            elements *=
                rc_dim_is_constant(fact->dims[k]) ? (double)fact->dims[k].constant : GUESSED_SIZE;
        bool is_copy = !is_view(fact, r->layout.perm);
        total.nodes++;
        total.copies += is_copy;
        total.elements += is_copy ? elements : 0;
    }
    return total;
}

static bool is_cheaper(bill a, bill b)
{
    return a.nodes <= b.nodes && a.copies <= b.copies && a.elements <= b.elements &&
           a.nodes + a.copies < b.nodes + b.copies;
}

/* Asking the rules costs the most, so only the nodes that a cut would turn are asked. Those that
 * cannot turn are made to stay, and the cut is found again. NULL if there is nothing to gain. */
static const rc_cut *choose(region *r)
{
    rc_cut *cut = network_of(r);
    bill now = bill_of(r, NULL);
    bool *is_asked = RC_NEW_ARRAY(r->arena, bool, r->members.count);
    for (bool is_settled = false; !is_settled;) {
        rc_cut_solve(cut);
        if (!is_cheaper(bill_of(r, cut), now))
            return NULL;
        is_settled = true;
        for (size_t i = 0; i < r->members.count; i++) {
            if (is_asked[i] || !rc_cut_has(cut, FIRST_MEMBER + (int)i))
                continue;
            is_asked[i] = true;
            if (!rc_can_turn(r->rewriter, r->members.items[i], r->layout)) {
                rc_cut_add_edge(cut, FIRST_MEMBER + (int)i, STAYS, RC_CUT_NEVER);
                is_settled = false;
            }
        }
    }
    return cut;
}

/* The Transposes of the inputs are visited first. They then cancel and merge before another rule
 * can move one of them back. */
static void turn(region *r, const rc_cut *cut)
{
    const rc_nodes *fresh = &r->rewriter->worklist.fresh;
    rc_nodes entries = {0};
    for (size_t i = 0; i < r->members.count && rc_may_rewrite(r->rewriter); i++) {
        if (!rc_cut_has(cut, FIRST_MEMBER + (int)i) || !r->members.items[i]->is_linked)
            continue;
        size_t first = fresh->count;
        uint32_t first_id = r->graph->model->node_count;
        rc_turn(r->rewriter, r->members.items[i], r->layout);
        for (size_t k = first; k < fresh->count; k++) {
            rc_node *node = fresh->items[k];
            const rc_node *source =
                rc_node_is(node, RC_OP_Transpose) ? node->inputs[0].value->producer : node;
            if (!source || source->id < first_id)
                RC_PUSH(r->arena, &entries, node);
        }
    }
    rc_touch_fresh(r->rewriter, entries.items, entries.count);
}

static bool improve_region(region r, rc_value *start)
{
    r.vertices.arena = r.joined.arena = r.arena;
    find_region(&r, start);
    const rc_cut *cut = may_gain(&r) ? choose(&r) : NULL;
    if (cut)
        turn(&r, cut);
    return cut;
}

void rc_choose_layouts(rc_rewriter *rewriter, void (*settle)(rc_rewriter *rewriter))
{
    rc_arena *outer = rc_arena_new(rewriter->arena), *arena = rc_arena_new(outer);
    rc_table searched[2] = {{.arena = outer}, {.arena = outer}};
    rc_nodes nodes = rc_graph_all_nodes(outer, rewriter->model->graph);
    for (size_t i = 0; i < nodes.count; i++) {
        rc_node *node = nodes.items[i];
        for (int is_user = 0; is_user < 2 && may_transpose(node); is_user++) {
            const int64_t *perm = node->is_linked ? perm_of(arena, node) : NULL;
            if (!perm || rc_table_find(&searched[is_user], HASH(node), is_same, node) ||
                rc_graph_is_foreign(node->graph))
                continue;
            rc_value *start = is_user ? node->inputs[0].value : node->outputs[0];
            int rank = start->fact.rank;
            rc_layout layout = {is_user ? perm : inverse_of(arena, perm, rank), rank};
            if (improve_region((region){rewriter, arena, node->graph, layout, .searched = searched},
                               start))
                settle(rewriter);
            rc_arena_clear(arena);
        }
    }
    rc_arena_free(outer);
}
