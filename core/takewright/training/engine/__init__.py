"""The training loop, and the export to ONNX."""
