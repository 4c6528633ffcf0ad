"""The learned witness: it learns from earlier samples where a sampler differs, and bets on that."""
