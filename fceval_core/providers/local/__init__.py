"""The embedded model: llama.cpp in this process, so that no key or server is needed."""
