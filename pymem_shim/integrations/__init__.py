"""Adapters for agent frameworks. Each needs its extra, and is imported by its own name."""
