"""peer.py NAME IN.onnx OUT.onnx runs one other optimizer with its defaults, as its users would.

It prints the elapsed and the processor seconds of loading, optimizing and saving, without start-up
and imports.
"""

import sys
import time
from collections.abc import Callable

NAMES = ("onnxoptimizer", "onnxsim", "onnxslim", "onnxscript", "onnxruntime")


def prepare(name: str, source: str, target: str) -> Callable[[], object]:
    import onnx

    if name == "onnxoptimizer":
        import onnxoptimizer

        return lambda: onnx.save(onnxoptimizer.optimize(onnx.load(source)), target)
    if name == "onnxsim":
        import onnxsim

        return lambda: onnx.save(onnxsim.simplify(source)[0], target)
    if name == "onnxslim":
        import onnxslim

        return lambda: onnx.save(onnxslim.slim(source), target)
    if name == "onnxscript":
        import onnxscript.optimizer

        return lambda: onnx.save(onnxscript.optimizer.optimize(onnx.load(source)), target)

    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The higher levels write operators that only ONNX Runtime has.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = target
    return lambda: onnxruntime.InferenceSession(source, options)


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in NAMES:
        sys.exit(__doc__)
    optimize = prepare(*sys.argv[1:])
    start, cpu_start = time.perf_counter(), time.process_time()
    optimize()
    print(time.perf_counter() - start, time.process_time() - cpu_start)
