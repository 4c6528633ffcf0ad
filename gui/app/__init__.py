"""The window, its session and document, and the threads behind them."""
