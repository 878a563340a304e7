"""What the report and the review page share: templates, style, scripts and the data behind them."""
