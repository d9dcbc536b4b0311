"""The kinds of arm, behind one interface."""
