"""llama.cpp: model files, the cache and constrained decoding."""
