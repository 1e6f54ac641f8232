"""The menu-bar widget: a client of the HTTP API, on Qt. Only the `tray` command imports it."""
