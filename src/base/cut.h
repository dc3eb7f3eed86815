/* The minimum cut of a directed graph, by augmenting paths. */
#ifndef RC_BASE_CUT_H
#define RC_BASE_CUT_H

#include "base/arena.h"

enum { RC_CUT_SOURCE, RC_CUT_SINK };
enum { RC_CUT_NEVER = 1 << 20 }; /* a cost above that of any cut that matters */

typedef struct rc_cut rc_cut;

rc_cut *rc_cut_new(rc_arena *arena, int vertex_count);
/* Edges may be added after solving, and solving again goes on from the flow found so far. */
void rc_cut_add_edge(rc_cut *cut, int from, int to, int cost);
void rc_cut_solve(rc_cut *cut);
/* Whether the vertex is on the source's side. That side is the smallest that a minimum cut has. */
bool rc_cut_has(const rc_cut *cut, int vertex);

#endif
