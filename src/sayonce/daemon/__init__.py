"""The one process that holds the store, and the only place that wires things together."""
