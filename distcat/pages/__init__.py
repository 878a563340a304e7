"""What the HTML pages of every kind of model share: the frame, its style and script, and the filters."""
