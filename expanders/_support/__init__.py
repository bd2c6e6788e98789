"""What both packages need and no user sees."""
