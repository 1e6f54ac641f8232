"""Notice modules that come and go, and dependencies that change."""
