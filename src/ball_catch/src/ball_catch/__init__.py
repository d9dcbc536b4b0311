"""The catching demo: its judge and its view."""
