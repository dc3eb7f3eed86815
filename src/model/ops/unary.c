/* Functions of one number, and activations. */
#include "model/ops/numeric.h"

/* A NaN goes through. */
static double clamp(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double softplus(double x)
{
    return x > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
}

static double gelu(double x, bool by_tanh)
{
    if (by_tanh)
        return 0.5 * x * (1 + tanh(M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x)));
    return 0.5 * x * erfc(-x * M_SQRT1_2);
}

/* The operators on floats that are just a formula. `beta` also stands for Selu's gamma. */
/* clang-format off */
#define FORMULAS(X)                                      \
    X(Acos, acos(x))                                     \
    X(Acosh, acosh(x))                                   \
    X(Asin, asin(x))                                     \
    X(Asinh, asinh(x))                                   \
    X(Atan, atan(x))                                     \
    X(Atanh, atanh(x))                                   \
    X(Ceil, ceil(x))                                     \
    X(Celu, x > 0 ? x : alpha * expm1(x / alpha))        \
    X(Cos, cos(x))                                       \
    X(Cosh, cosh(x))                                     \
    X(Elu, x < 0 ? alpha * expm1(x) : x)                 \
    X(Erf, erf(x))                                       \
    X(Exp, exp(x))                                       \
    X(Expm1, expm1(x))                                   \
    X(Floor, floor(x))                                   \
    X(HardSigmoid, clamp(alpha * x + beta, 0, 1))        \
    X(HardSwish, x * clamp(x / 6 + 0.5, 0, 1))           \
    X(LeakyRelu, x < 0 ? alpha * x : x)                  \
    X(Log, log(x))                                       \
    X(Log1p, log1p(x))                                   \
    X(Mish, x * tanh(softplus(x)))                       \
    X(Reciprocal, 1 / x)                                 \
    X(Round, rint(x))                                    \
    X(Selu, beta * (x > 0 ? x : alpha * exp(x) - alpha)) \
    X(Sigmoid, sigmoid(x))                               \
    X(Sin, sin(x))                                       \
    X(Sinh, sinh(x))                                     \
    X(Softplus, softplus(x))                             \
    X(Softsign, x / (1 + fabs(x)))                       \
    X(Swish, x * sigmoid(alpha * x))                     \
    X(Tan, tan(x))                                       \
    X(Tanh, tanh(x))                                     \
    X(ThresholdedRelu, x > alpha ? x : 0)
/* clang-format on */

#define DEFINE_KERNEL(op, formula) RC_REAL_KERNEL(op##_reals, formula)
#define LIST_KERNEL(op, formula) [RC_OP_##op] = {.reals = op##_reals},
#define LIST_BEHAVIOR(op, formula) [RC_OP_##op] = {rc_infer_like_input, evaluate_formula},

FORMULAS(DEFINE_KERNEL)

static void evaluate_formula(rc_call *call)
{
    static const rc_elementwise formulas[RC_OP_COUNT] = {FORMULAS(LIST_KERNEL)};
    rc_evaluate_map(call, &formulas[call->node->op->id], rc_call_float(call, "alpha", 0),
                    rc_call_float(call, "beta", rc_call_float(call, "gamma", 0)));
}

RC_EVALUATE_MAP(sqrt, &rc_map_sqrt)

static rc_dim neg_element(const rc_call *call, const rc_dim *operands)
{
    return rc_element_within(call, call->outputs[0].dtype,
                             rc_dim_sub(call->symbols, rc_dim_of(0), operands[0]));
}

RC_INFER_ELEMENTS(neg)
RC_EVALUATE_MAP(neg, &rc_map_neg)

static rc_dim abs_element(const rc_call *call, const rc_dim *operands)
{
    if (rc_dim_at_most(call->symbols, rc_dim_of(0), operands[0]))
        return operands[0];
    return rc_dim_max(call->symbols, operands[0], neg_element(call, operands));
}

RC_INFER_ELEMENTS(abs)
RC_EVALUATE_MAP(abs, &rc_map_abs)

static rc_dim relu_element(const rc_call *call, const rc_dim *operands)
{
    return rc_dim_max(call->symbols, operands[0], rc_dim_of(0));
}

RC_REAL_KERNEL(relu_reals, x < 0 ? 0 : x)
RC_INT_KERNEL(relu_ints, x < 0 ? 0 : x)
static const rc_elementwise relu = {.reals = relu_reals, .ints = relu_ints};
RC_INFER_ELEMENTS(relu)
RC_EVALUATE_MAP(relu, &relu)

RC_REAL_KERNEL(sign_reals, x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x)
RC_INT_KERNEL(sign_ints, (x > 0) - (x < 0))
RC_UNSIGNED_KERNEL(sign_uints, x > 0)

static void evaluate_sign(rc_call *call)
{
    static const rc_elementwise sign = {sign_reals, sign_ints, sign_uints, NULL};
    const rc_tensor *x = call->inputs[0]->tensor;
    /* ONNX Runtime gives 0 for a NaN of 16 bits, and NaN for a wider one. */
    if (rc_dtype_bits(x->dtype) == 16 && rc_some_element(call, &rc_is_nan, x, 0, 0))
        rc_unsupported(call);
    else
        rc_evaluate_map(call, &sign, 0, 0);
}

RC_REAL_FUNCTION(shrink, 1, x<-alpha ? x + beta : x> alpha ? x - beta : 0);

static void evaluate_shrink(rc_call *call)
{
    double parameters[] = {rc_call_float(call, "lambd", 0), rc_call_float(call, "bias", 0)};
    const rc_tensor *x = call->inputs[0]->tensor;
    if (rc_dtype_is_float(x->dtype)) {
        rc_evaluate_map(call, &shrink, parameters[0], parameters[1]);
        return;
    }
    /* ONNX Runtime computes with integers as f32. */
    const rc_tensor *reals = rc_tensor_cast(call->arena, x, RC_F64);
    if (rc_some_element(call, &rc_is_as_large, reals, 0x1p24 + 1, 0))
        rc_unsupported(call);
    else
        call->outputs[0].tensor = rc_truncate(
            call, rc_tensor_map(call->arena, &shrink, RC_F32, &x, 1, parameters), x->dtype);
}

RC_REAL_FUNCTION(map_gelu, 1, gelu(x, alpha != 0));
RC_REAL_FUNCTION(map_geglu, 2, gelu(x, alpha != 0) * y);

static void evaluate_gelu(rc_call *call)
{
    static const char *const forms[] = {"none", "tanh"};
    rc_evaluate_map(call, rc_node_is(call->node, RC_OP_Gelu) ? &map_gelu : &map_geglu,
                    rc_call_choice(call, "approximate", forms, RC_COUNT(forms)), 0);
}

RC_REAL_FUNCTION(swiglu, 2, sigmoid(alpha *x) * x * y);

static void evaluate_swiglu(rc_call *call)
{
    rc_evaluate_map(call, &swiglu, rc_call_float(call, "alpha", 1), 0);
}

static void infer_prelu(rc_call *call)
{
    rc_infer_like_input(call);
    call->is_tolerated = true; /* ONNX Runtime broadcasts the input to the slope, too */
    rc_call_expect_broadcast(call, call->inputs[1], call->inputs[0]);
}

RC_REAL_KERNEL2(prelu_reals, x < 0 ? x * y : x)
RC_UNSIGNED_KERNEL2(prelu_ints, x >> 63 ? x * y : x)
RC_UNSIGNED_KERNEL2(prelu_uints, x)
static const rc_elementwise prelu = {prelu_reals, prelu_ints, prelu_uints, NULL};
RC_EVALUATE_MAP(prelu, &prelu)

const rc_family rc_unary_family = {
    [RC_OP_Abs] = {infer_abs, evaluate_abs, .bounds = rc_bound_max},
    [RC_OP_GeGLU] = {rc_infer_same_shapes, evaluate_gelu},
    [RC_OP_Gelu] = {rc_infer_like_input, evaluate_gelu},
    [RC_OP_Neg] = {infer_neg, evaluate_neg, .bounds = rc_bound_max},
    [RC_OP_PRelu] = {infer_prelu, evaluate_prelu},
    [RC_OP_Relu] = {infer_relu, evaluate_relu, .bounds = rc_bound_max},
    [RC_OP_Shrink] = {rc_infer_like_input, evaluate_shrink},
    [RC_OP_Sign] = {rc_infer_like_input, evaluate_sign, .bounds = rc_bound_max},
    [RC_OP_Sqrt] = {rc_infer_like_input, evaluate_sqrt},
    [RC_OP_SwiGLU] = {rc_infer_same_shapes, evaluate_swiglu},
    FORMULAS(LIST_BEHAVIOR)};
