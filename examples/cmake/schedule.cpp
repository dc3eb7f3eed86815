// The front end of a compiler: optimizes a model, then lists the operations left to compile.
#include <rulec.h>

#include <iostream>
#include <memory>
#include <stdexcept>

extern "C" const rc_rules *acme_rules();

static void print(const rc_node_info &node)
{
    std::cout << node.type;
    for (size_t i = 0; i < node.output_count; i++) {
        const rc_value_info *output = node.outputs[i];
        for (int axis = 0; output && axis < output->rank; axis++)
            std::cout << (axis ? 'x' : ' ') << output->dims[axis];
    }
    std::cout << '\n';
}

static void schedule(const char *path, char **shapes)
{
    // Freeing the context frees the optimizer and the model too.
    std::unique_ptr<rc_context, decltype(&rc_context_free)> context(
        rc_context_new(nullptr, nullptr), rc_context_free);
    if (!context)
        throw std::bad_alloc();
    auto check = [&](rc_status status) {
        if (status != RC_OK)
            throw std::runtime_error(rc_context_message(context.get()));
    };

    const rc_rules *sets[] = {acme_rules(), rc_stock_rules()};
    rc_optimizer *optimizer;
    check(rc_optimizer_new(context.get(), sets, 2, &optimizer));
    for (; *shapes; shapes++)
        check(rc_optimizer_set(optimizer, "shape", *shapes));

    rc_model *model;
    const rc_graph_info *graph;
    check(rc_model_load(context.get(), path, &model));
    check(rc_model_optimize(model, optimizer));
    check(rc_model_describe(model, &graph));
    for (size_t i = 0; i < graph->node_count; i++)
        print(*graph->nodes[i]);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        std::cerr << "usage: acme-schedule MODEL.onnx [INPUT=1x128]...\n";
        return 2;
    }
    try {
        schedule(argv[1], argv + 2);
    } catch (const std::exception &error) {
        std::cerr << argv[1] << ": " << error.what() << '\n';
        return 1;
    }
}
