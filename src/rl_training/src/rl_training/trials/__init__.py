"""Many trials on Ray, kept in a folder that can be resumed: a fixed set of them, or a search."""
