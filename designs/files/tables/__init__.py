"""Text and workbooks as one table, whose columns are then given roles."""
