"""Prove that memories surface, change what an agent does, and are caught. Runs in the command's process."""
