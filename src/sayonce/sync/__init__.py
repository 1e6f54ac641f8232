"""The daemon's side of team memory. Nothing here is imported until a project has joined a server."""
