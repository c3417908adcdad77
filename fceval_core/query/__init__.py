"""SQL over stored runs, with the reviews laid over them."""
