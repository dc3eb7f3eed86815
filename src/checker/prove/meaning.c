#include "checker/prove/meaning.h"

#include <math.h>

#include "checker/prove/numbers.h"
#include "checker/prove/symbolic.h"

enum { MAX_COMPARED = 24, BUDGET = 2000000 }; /* elements of an output, and terms for each */

typedef struct known_input {
    const sym *array;
    const rc_tensor *tensor;
    const int64_t *integers;
    const double *reals;
} known_input;

typedef struct trial {
    sym_case c; /* first, so that the judge can find the rest */
    sym_search search;
    smt_calculator calculator;
    const rc_case_node *node;
    RC_VECTOR(known_input) inputs;
    double largest; /* among the inputs, which rounding errors grow with */
    rc_meaning_tally *tally;
    const char *problem;
} trial;

static trial *trial_of(smt_calculator *calculator)
{
    return (trial *)((char *)calculator - offsetof(trial, calculator));
}

static smt_number calculate(trial *t, smt term)
{
    t->calculator.budget = BUDGET;
    return smt_calculate(&t->calculator, smt_simplify(t->c.s, term));
}

static int64_t known_integer(trial *t, smt term)
{
    smt_number number = calculate(t, term);
    if (!number.is_known)
        sym_give_up(&t->c, "it depends on a function that is not known");
    return (int64_t)number.integer;
}

static bool judge(sym_case *c, smt condition)
{
    return known_integer((trial *)c, condition);
}

/* Returns the number of elements. */
static int64_t known_shape(trial *t, const sym *array, int64_t *dims)
{
    int64_t count = 1;
    for (size_t i = 0; i < array->rank; i++)
        count *= dims[i] = known_integer(t, array->dims[i]);
    return count;
}

static smt element_at(sym_case *c, sym *array, const int64_t *dims, int64_t place)
{
    sym **index = RC_NEW_ARRAY(c->arena, sym *, array->rank + 1);
    for (size_t i = array->rank; i-- > 0; place /= dims[i])
        index[i] = sym_int(c, place % dims[i]);
    return sym_at(c, array, index);
}

static smt_number holds_everywhere(trial *t, sym *array)
{
    int64_t *dims = RC_NEW_ARRAY(t->c.arena, int64_t, array->rank + 1);
    smt_number truth = {1, 1, true};
    for (int64_t i = 0, count = known_shape(t, array, dims); i < count && truth.integer; i++)
        truth = calculate(t, sym_truth(&t->c, element_at(&t->c, array, dims, i)));
    return truth;
}

static smt_number number_in(const known_input *input, int64_t place, smt_sort sort)
{
    if (sort == SMT_OPAQUE)
        return (smt_number){0};
    if (sort > SMT_INT)
        return (smt_number){0, input->reals[place],
                            sort != SMT_REAL || isfinite(input->reals[place])};
    int64_t number = input->integers[place];
    return (smt_number){input->tensor->dtype == RC_U64 ? (smt_wide)(uint64_t)number : number,
                        input->reals[place], true};
}

static smt_number read_symbol(smt_calculator *calculator, smt term, const smt_number *index)
{
    trial *t = trial_of(calculator);
    for (size_t i = 0; !index && i < t->c.universals.count; i++)
        if (t->c.universals.items[i].flag == term)
            return holds_everywhere(t, t->c.universals.items[i].array);
    for (size_t i = 0; index && i < t->inputs.count; i++) {
        const known_input *input = &t->inputs.items[i];
        bool is_inside = input->array->detail == term->integer;
        int64_t place = 0;
        for (size_t j = 0; is_inside && j < term->count; j++) {
            is_inside = index[j].integer >= 0 && index[j].integer < input->tensor->dims[j];
            place = is_inside ? place * input->tensor->dims[j] + (int64_t)index[j].integer : 0;
        }
        if (is_inside)
            return number_in(input, place, term->sort);
    }
    return (smt_number){0};
}

static const char *string_numbered(smt_calculator *calculator, int64_t number)
{
    return trial_of(calculator)->c.strings.items[number];
}

static known_input read_tensor(trial *t, const rc_tensor *tensor)
{
    if (!tensor || !rc_dtype_is_arithmetic(tensor->dtype))
        sym_give_up(&t->c, "it is not a tensor of numbers");
    return (known_input){NULL, tensor, rc_tensor_ints(t->c.arena, tensor),
                         rc_tensor_reals(t->c.arena, tensor)};
}

static sym *operand_of(trial *t, const rc_operand *named, const rc_tensor *tensor)
{
    sym_case *c = &t->c;
    if (tensor && named->empty_means_absent && !tensor->count)
        return sym_new(c, (sym){.kind = SYM_NONE});
    if (tensor && named->type == RC_OPERAND_STRING)
        return sym_string(c, *(const rc_str *)rc_tensor_store(c->arena, tensor)->bytes);
    known_input input = read_tensor(t, tensor);
    if (named->type == RC_OPERAND_FLOAT && !c->is_exact && !isfinite(input.reals[0]))
        sym_give_up(c, "it is not a real number");
    if (named->type == RC_OPERAND_FLOAT)
        return sym_scalar(c, smt_real(c->s, c->is_exact ? SMT_F32 : SMT_REAL, input.reals[0]));
    bool is_tensor = named->type == RC_OPERAND_TENSOR;
    size_t count = is_tensor ? (size_t)tensor->rank : (size_t)tensor->count;
    smt *numbers = RC_NEW_ARRAY(c->arena, smt, count + 1);
    for (size_t i = 0; i < count; i++)
        numbers[i] = smt_int(c->s, is_tensor        ? tensor->dims[i]
                                   : named->is_flag ? input.integers[i] != 0
                                                    : input.integers[i]);
    if (!is_tensor)
        return named->type == RC_OPERAND_INTS || named->type == RC_OPERAND_AXES || count != 1
                   ? sym_list_of_terms(c, numbers, count)
                   : sym_scalar(c, numbers[0]);
    for (int64_t i = 0; i < tensor->count; i++) {
        if (!c->is_exact && !isfinite(input.reals[i]))
            sym_give_up(c, "it is not a real number");
        t->largest = fmax(t->largest, fabs(input.reals[i]));
    }
    sym *array = sym_input(c, sym_type_of(c, tensor->dtype), numbers, count);
    input.array = array;
    RC_PUSH(c->arena, &t->inputs, input);
    return array;
}

static bool agrees(const trial *t, smt_sort sort, smt_number found, smt_number expected,
                   rc_dtype dtype)
{
    if (sort <= SMT_INT)
        return found.integer == expected.integer;
    if (sort != SMT_REAL)
        return isnan(found.real)
                   ? isnan(expected.real)
                   : found.real == expected.real && !signbit(found.real) == !signbit(expected.real);
    double share = rc_dtype_bits(dtype) < 32 ? 0.02 : 1e-3;
    return fabs(found.real - expected.real) <=
           share * (fabs(expected.real) + 0.1 * fmax(t->largest, 1));
}

static const char *compare_output(trial *t, sym *output, const rc_tensor *tensor)
{
    sym_case *c = &t->c;
    known_input expected = read_tensor(t, tensor);
    int64_t *dims = RC_NEW_ARRAY(c->arena, int64_t, output->rank + 1);
    int64_t count = known_shape(t, output, dims);
    if (!rc_tensor_has_shape(tensor, (int)output->rank, dims))
        return "has another shape";
    if (!rc_dtype_in(tensor->dtype, sym_root(output->type)->set))
        return "has another dtype";
    sym_narrow(c, output->type, (rc_dtype_set)1 << tensor->dtype);
    t->tally->nodes++;
    /* The step is odd, so that it does not keep to one column. */
    for (int64_t place = 0; place < count; place += count / MAX_COMPARED | 1) {
        smt element = element_at(c, output, dims, place);
        smt_number found = calculate(t, element),
                   wanted = number_in(&expected, place, element->sort);
        if (!found.is_known || !wanted.is_known)
            continue;
        t->tally->elements++;
        if (!agrees(t, element->sort, found, wanted, tensor->dtype))
            return rc_format(c->arena, "has %.9g at element %jd, not %.9g", found.real,
                             (intmax_t)place, wanted.real);
    }
    return NULL;
}

static void run_trial(trial *t, const rc_meaning_def *meaning, size_t number)
{
    sym_case *c = &t->c;
    rc_expr call = *meaning->node;
    if (!rc_schema_at(call.op->onnx, c->opset->integer))
        sym_give_up(c, "the opset lacks the operator");
    call.is_pattern = false;
    sym_frame *frame = RC_NEW(c->arena, sym_frame);
    frame->opset = c->opset;
    sym_site *site = sym_site_new(c, frame, &call);
    site->meaning = meaning;
    site->frame->node = meaning->node;
    sym_list run = {0};
    for (size_t i = 0; i < t->node->links.count; i++) {
        rc_link link = t->node->links.items[i];
        const rc_operand *named = &call.op->operands[link.operand];
        site->seen[link.operand] = operand_of(t, named, link.value->fact.tensor);
        if (rc_schema_at(call.op->onnx, c->opset->integer)->operands[link.operand].attribute)
            site->seen[link.operand]->is_value = false;
        if (named->is_variadic) {
            RC_PUSH(c->arena, &run, site->seen[link.operand]);
            site->seen[link.operand] = sym_list_of(c, run.items, run.count);
        }
    }
    int parts = call.op->onnx->id == RC_OP_Split ? rc_op_operand(call.op->onnx, "num_outputs") : -1;
    if (parts >= 0)
        site->seen[parts] = sym_int(c, (int64_t)t->node->output_count);
    for (int i = 0; i < call.op->operand_count; i++)
        if (site->seen[i])
            sym_operand(c, site, i);
    sym *output = sym_run(c, site, (int)number);
    sym_prove_owed(c);
    t->problem = compare_output(t, output, t->node->outputs[number]->fact.tensor);
}

static sym_ending ending_of(trial *t, const rc_meaning_def *meaning, size_t output)
{
    jmp_buf exit;
    t->c.exit = &exit;
    int ending = setjmp(exit);
    if (!ending)
        run_trial(t, meaning, output);
    t->c.exit = NULL;
    return ending ? (sym_ending)ending : SYM_HOLDS;
}

const char *rc_compare_meaning(rc_arena *arena, const rc_program *program,
                               const rc_meaning_def *meaning, int64_t opset,
                               const rc_case_node *node, rc_meaning_tally *tally)
{
    for (size_t i = 0; i < 2 * node->output_count; i++) {
        if (!node->outputs[i / 2] || !node->outputs[i / 2]->fact.tensor)
            continue;
        trial *t = RC_NEW(arena, trial);
        *t = (trial){.c = {arena, &t->search, smt_store_new(arena), .is_exact = i % 2},
                     .search = {arena, program, .judge = judge, .max_rank = RC_CASE_MAX_RANK,
                                .is_detailed = true, .splits_dtypes = true},
                     .calculator = {.symbol = read_symbol, .name = string_numbered},
                     .node = node,
                     .tally = tally};
        t->c.answers.table.arena = arena;
        t->c.opset = t->c.build_opset = smt_int(t->c.s, opset);
        sym_ending ending = ending_of(t, meaning, i / 2);
        if (ending == SYM_DOUBTED || ending == SYM_DECLINES)
            return "by the meaning, this node does not run";
        if (t->problem)
            return rc_format(arena, "by the meaning, %s, output %zu %s",
                             i % 2 ? "bit for bit" : "over the reals", i / 2, t->problem);
    }
    return NULL;
}
