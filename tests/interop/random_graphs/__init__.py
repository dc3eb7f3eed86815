"""Random valid graphs, optimized and compared with their originals in ONNX Runtime."""
