"""Where data comes from: files, memory, data frames and datasets."""
