"""Everything that draws. It computes no statistic."""
