"""The web viewer: static files, signing in, and the routes that only it and the widget use."""
