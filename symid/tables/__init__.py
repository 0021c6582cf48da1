"""Files and data frames to coded columns and counts."""
