"""What every package needs: settings, files, tables, frames and the start of a node."""
