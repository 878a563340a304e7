"""`review`: a local page on which a person answers questions and corrects the categories."""
