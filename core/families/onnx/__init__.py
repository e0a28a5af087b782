"""Convolutional networks in ONNX form, run and explained in onnxruntime."""
