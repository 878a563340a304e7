"""The dependency model with valence: its charts, features, biases and trees."""
