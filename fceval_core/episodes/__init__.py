"""Playing one attempt: the loop of requests, and what goes back to the model."""
