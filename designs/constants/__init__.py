"""The constants of a design, each as an interval that holds the truth."""
