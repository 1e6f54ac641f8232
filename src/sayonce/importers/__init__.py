"""Import from other tools and files, and export."""
