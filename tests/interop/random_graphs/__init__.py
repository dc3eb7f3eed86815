"""Random graphs and mutated exports, optimized and compared with the originals in ONNX Runtime."""
