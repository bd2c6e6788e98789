"""How much the columns of a graph overlap, and how well sets of them expand."""
