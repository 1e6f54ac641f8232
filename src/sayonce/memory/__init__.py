"""The product's logic: ingest, distil, recall, brief and learn. No SQL and no HTTP."""
