"""The shared server: the product's logic on a PostgreSQL store. A process keeps no state of its own."""
