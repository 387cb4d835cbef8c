"""Trains a retriever from tools and demonstrations. Needs the `export` extra."""

import dtdr  # noqa: F401  It must come before ONNX Runtime, whose telemetry it turns off.
