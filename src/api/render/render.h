/* A model as text for people and for other programs. */
#ifndef RC_API_RENDER_RENDER_H
#define RC_API_RENDER_RENDER_H

#include "model/graph/print.h"

void rc_render_dot(const rc_model *model, rc_text *text);
void rc_render_report(const rc_model *model, rc_text *text);

#endif
