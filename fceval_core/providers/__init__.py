"""Calling models: three wire protocols through the official SDKs, and an embedded llama.cpp."""
