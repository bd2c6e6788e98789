"""The report: pages and plots described as data, and the code that renders them."""
