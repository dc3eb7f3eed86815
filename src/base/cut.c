#include "base/cut.h"

#include <string.h>

enum { USUAL_DEGREE = 4 };

/* Edges come in pairs, so the reverse of edge i is edge i ^ 1. The first pair stands for none. */
typedef struct edge {
    int to, room;
    int next; /* among those from the same vertex */
} edge;

struct rc_cut {
    rc_arena *arena;
    int vertex_count;
    RC_VECTOR(edge) edges;
    int *first_edge, *reached_by, *queue; /* by vertex */
};

rc_cut *rc_cut_new(rc_arena *arena, int vertex_count)
{
    rc_cut *cut = RC_NEW(arena, rc_cut);
    *cut = (rc_cut){.arena = arena,
                    .vertex_count = vertex_count,
                    .first_edge = RC_NEW_ARRAY(arena, int, vertex_count),
                    .reached_by = RC_NEW_ARRAY(arena, int, vertex_count),
                    .queue = RC_NEW_ARRAY(arena, int, vertex_count)};
    cut->edges.items = rc_reserve(arena, NULL, &cut->edges.capacity,
                                  USUAL_DEGREE * (size_t)vertex_count, sizeof(edge));
    RC_PUSH(arena, &cut->edges, (edge){0});
    RC_PUSH(arena, &cut->edges, (edge){0});
    return cut;
}

static inline void add_half(rc_cut *cut, int from, int to, int room)
{
    RC_PUSH(cut->arena, &cut->edges, (edge){to, room, cut->first_edge[from]});
    cut->first_edge[from] = (int)cut->edges.count - 1;
}

void rc_cut_add_edge(rc_cut *cut, int from, int to, int cost)
{
    add_half(cut, from, to, cost);
    add_half(cut, to, from, 0);
}

bool rc_cut_has(const rc_cut *cut, int vertex)
{
    return vertex == RC_CUT_SOURCE || cut->reached_by[vertex];
}

/* Searches breadth first, along the edges that have room left. */
static bool reaches_sink(rc_cut *cut)
{
    const edge *edges = cut->edges.items;
    memset(cut->reached_by, 0, (size_t)cut->vertex_count * sizeof *cut->reached_by);
    cut->queue[0] = RC_CUT_SOURCE;
    for (int next = 0, count = 1; next < count && !rc_cut_has(cut, RC_CUT_SINK); next++) {
        for (int i = cut->first_edge[cut->queue[next]]; i; i = edges[i].next) {
            if (edges[i].room && !rc_cut_has(cut, edges[i].to)) {
                cut->reached_by[edges[i].to] = i;
                cut->queue[count++] = edges[i].to;
            }
        }
    }
    return rc_cut_has(cut, RC_CUT_SINK);
}

void rc_cut_solve(rc_cut *cut)
{
    edge *edges = cut->edges.items;
    while (reaches_sink(cut)) {
        int flow = RC_CUT_NEVER, last = cut->reached_by[RC_CUT_SINK];
        for (int i = last; i; i = cut->reached_by[edges[i ^ 1].to])
            flow = edges[i].room < flow ? edges[i].room : flow;
        for (int i = last; i; i = cut->reached_by[edges[i ^ 1].to]) {
            edges[i].room -= flow;
            edges[i ^ 1].room += flow;
        }
    }
}
