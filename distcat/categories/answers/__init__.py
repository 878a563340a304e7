"""What people say of tokens, words and categories: asking, keeping, and laying it over the model."""
