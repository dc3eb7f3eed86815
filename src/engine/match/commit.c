/* Moving drafts from the attempt's arena into a graph. */
#include "engine/match/attempt.h"

static void survey_node(rc_match *m, rc_survey *survey, rc_draft_node *draft)
{
    if (draft->is_surveyed)
        return;
    draft->is_surveyed = true;
    RC_PUSH(m->arena, &survey->nodes, &draft->node);
    for (size_t i = 0; i < draft->node.input_count; i++)
        rc_survey_value(m, survey, draft->node.inputs[i].value);
}

void rc_survey_value(rc_match *m, rc_survey *survey, rc_value *value)
{
    rc_draft_value *draft = rc_as_draft(value);
    if (!draft) {
        if (value)
            RC_PUSH(m->arena, &survey->leaves, value);
    } else if (value->producer) {
        draft->is_surveyed = true;
        survey_node(m, survey, (rc_draft_node *)value->producer);
    } else if (!draft->is_surveyed) {
        draft->is_surveyed = true;
        RC_PUSH(m->arena, &survey->constants, draft);
    }
}

bool rc_settle_constants(rc_match *m, const rc_survey *survey)
{
    for (size_t i = 0; i < survey->constants.count; i++) {
        rc_draft_value *draft = survey->constants.items[i];
        rc_fact *fact = &draft->value.fact;
        if (!draft->pending)
            continue;
        const rc_tensor *tensor = rc_term_to_tensor(m, draft->pending, fact->dtype);
        if (!tensor)
            return rc_refuse(m, "a computed constant does not fit in %s",
                             rc_dtype_name(fact->dtype));
        fact->tensor = tensor;
        draft->pending = NULL;
    }
    return true;
}

typedef struct committer {
    rc_match *m;
    rc_graph *graph;
    rc_node *place;
    rc_nodes *made;
    const rc_node *original; /* in a meaning: the node whose inputs the graph's inputs stand for */
} committer;

static void adopt(rc_node *node, rc_graph *subgraph)
{
    rc_node *old = subgraph->owner;
    for (size_t i = 0; old && i < old->attribute_count; i++)
        if (old->attributes[i].type == RC_ATTRIBUTE_GRAPH &&
            old->attributes[i].graphs[0] == subgraph)
            old->attributes[i].count = 0;
    subgraph->owner = node;
    node->has_subgraphs = true;
}

static rc_attribute keep_attribute(rc_node *node, const rc_arena *scratch, rc_attribute attribute)
{
    rc_arena *arena = node->graph->model->arena;
    switch (rc_item_type_of(&attribute)) {
    case RC_ATTRIBUTE_GRAPH:
        attribute.graphs = RC_COPY(arena, rc_graph *, attribute.graphs, 1);
        adopt(node, attribute.graphs[0]);
        break;
    case RC_ATTRIBUTE_FLOAT:
        attribute.floats = RC_COPY(arena, float, attribute.floats, attribute.count);
        break;
    case RC_ATTRIBUTE_INT:
        attribute.ints = RC_COPY(arena, int64_t, attribute.ints, attribute.count);
        break;
    case RC_ATTRIBUTE_TENSOR: {
        const rc_tensor *tensor = rc_tensor_keep(arena, scratch, attribute.tensors[0]);
        attribute.tensors = RC_COPY(arena, const rc_tensor *, &tensor, 1);
        break;
    }
    default: {
        rc_str *strings = RC_NEW_ARRAY(arena, rc_str, attribute.count);
        for (size_t i = 0; i < attribute.count; i++)
            strings[i] = rc_str_copy(arena, attribute.strings[i]);
        attribute.strings = strings;
    }
    }
    return attribute;
}

static void keep_label(rc_matcher *matcher, rc_node *node)
{
    const rc_label **shared = node->op->id < RC_OP_COUNT ? &matcher->labels[node->op->id] : NULL;
    if (shared && *shared)
        node->label = *shared;
    else
        rc_node_set_label(node, *node->label);
    if (shared)
        *shared = node->label;
}

static void import_domain(rc_model *model, const rc_node *node)
{
    if (node->label->domain.length && !rc_opset_version(&model->opsets, node->label->domain))
        RC_PUSH(model->arena, &model->opsets, (rc_opset){node->label->domain, node->schema->since});
}

/* If the draft replaces a value, `made` is already that value, and it moves to the new node. */
static void commit_output(const committer *committer, rc_node *node, size_t index, rc_value *output)
{
    rc_draft_value *draft = rc_as_draft(output);
    if (!draft->made) {
        draft->made = rc_value_new(committer->graph, (rc_str){0});
        /* Inferred facts are in the model's arena, except for sequences and contents. */
        if (!output->fact.sequence && !output->fact.tensor)
            draft->made->fact = output->fact;
    } else {
        rc_node_set_output(draft->made->producer, draft->made->index, NULL);
    }
    rc_node_set_output(node, index, draft->made);
}

static rc_value *commit_value(const committer *committer, rc_value *value);

static void commit_node(const committer *committer, rc_draft_node *draft)
{
    rc_model *model = committer->graph->model;
    rc_node *source = &draft->node;
    source->is_linked = true;
    rc_node *node = rc_node_clone(committer->graph, source);
    keep_label(committer->m->attempt->rewriter->matcher, node);
    for (size_t i = 0; i < source->input_count; i++)
        rc_node_set_input(node, i, commit_value(committer, source->inputs[i].value));
    bool keeps_all = committer->original || committer->m->attempt->is_verbatim;
    for (size_t i = 0; i < source->output_count; i++)
        if (source->outputs[i] && (keeps_all || rc_as_draft(source->outputs[i])->is_surveyed))
            commit_output(committer, node, i, source->outputs[i]);
    while (!node->outputs[node->output_count - 1])
        node->output_count--;
    node->attributes = RC_NEW_ARRAY(model->arena, rc_attribute, source->attribute_count);
    for (size_t i = 0; i < source->attribute_count; i++)
        node->attributes[i] = keep_attribute(node, committer->m->arena, source->attributes[i]);

    if (draft->meaning)
        rc_commit_meaning(committer->m, node, source, draft->meaning);
    if (!committer->original)
        import_domain(model, node);
    rc_node_link(node, committer->place);
    if (committer->made)
        RC_PUSH(committer->m->arena, committer->made, node);
}

static rc_value *commit_constant(const committer *committer, const rc_tensor *tensor)
{
    const rc_attempt *attempt = committer->m->attempt;
    rc_graph *graph = committer->graph;
    if (committer->original || attempt->is_verbatim)
        return rc_value_new_constant(
            graph, rc_tensor_keep(graph->model->arena, committer->m->arena, tensor));
    return rc_add_constant(attempt->rewriter, graph, committer->m->arena, tensor);
}

static rc_value *commit_value(const committer *committer, rc_value *value)
{
    const rc_node *original = committer->original;
    for (size_t i = 0; value && original && i < original->input_count; i++)
        if (original->inputs[i].value == value)
            return committer->graph->inputs.items[i];
    rc_draft_value *draft = rc_as_draft(value);
    if (!draft)
        return value;
    if (value->producer && !value->producer->is_linked)
        commit_node(committer, (rc_draft_node *)value->producer);
    else if (!draft->made)
        draft->made = commit_constant(committer, value->fact.tensor);
    return draft->made;
}

rc_value *rc_commit_value(rc_match *m, rc_value *value, rc_node *place, rc_nodes *made)
{
    return commit_value(&(committer){m, m->attempt->graph, place, made, NULL}, value);
}

void rc_commit_meaning(rc_match *m, rc_node *node, const rc_node *original,
                       rc_value *const *meaning)
{
    rc_model *model = node->graph->model;
    rc_graph *graph = node->meaning = rc_graph_new(model, NULL);
    for (size_t i = 0; i < node->input_count; i++) {
        rc_value *input = rc_value_new(graph, (rc_str){0});
        input->is_input = true;
        RC_PUSH(model->arena, &graph->inputs, input);
    }
    rc_value **results = RC_NEW_ARRAY(m->arena, rc_value *, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        if (node->outputs[i])
            results[i] = commit_value(&(committer){.m = m, .graph = graph, .original = original},
                                      meaning[i]);
    rc_graph_set_outputs(graph, results, node->output_count);
}

/* Other graphs cannot read a subgraph's values, so its drafts are reset to be committed again. */
static void forget_commit(const rc_survey *survey, const rc_graph *graph)
{
    for (size_t i = 0; i < survey->nodes.count; i++) {
        rc_node *node = survey->nodes.items[i];
        ((rc_draft_node *)node)->is_surveyed = false;
        for (size_t j = 0; j < node->output_count; j++) {
            rc_draft_value *output = rc_as_draft(node->outputs[j]);
            if (output && output->made->graph == graph) {
                output->made = NULL;
                node->is_linked = false;
            }
        }
    }
    for (size_t i = 0; i < survey->constants.count; i++) {
        rc_draft_value *constant = survey->constants.items[i];
        constant->is_surveyed = false;
        constant->made = constant->made->graph == graph ? NULL : constant->made;
    }
}

rc_graph *rc_commit_subgraph(rc_match *m, rc_term results)
{
    if (results->kind != RC_TERM_LIST)
        results = rc_list(m, &results, 1);
    rc_survey survey = {0};
    for (size_t i = 0; i < results->list.count; i++) {
        rc_term result = results->list.items[i];
        if (result->kind != RC_TERM_VALUE || !rc_as_draft(result->value) ||
            !result->value->producer)
            return NULL;
        rc_survey_value(m, &survey, result->value);
    }
    if (!results->list.count || !rc_settle_constants(m, &survey))
        return NULL;
    rc_graph *graph = rc_graph_new(m->attempt->graph->model, NULL);
    rc_value **outputs = RC_NEW_ARRAY(m->arena, rc_value *, results->list.count);
    for (size_t i = 0; i < results->list.count; i++)
        outputs[i] =
            commit_value(&(committer){.m = m, .graph = graph}, results->list.items[i]->value);
    rc_graph_set_outputs(graph, outputs, results->list.count);
    forget_commit(&survey, graph);
    return graph;
}

rc_value *rc_commit_term(rc_match *m, rc_term term, rc_dtype dtype)
{
    rc_value *value = rc_value_of_term(m, term, dtype);
    rc_survey survey = {0};
    rc_survey_value(m, &survey, value);
    return value && rc_settle_constants(m, &survey) ? rc_commit_value(m, value, NULL, NULL) : NULL;
}
