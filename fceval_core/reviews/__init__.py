"""What people have said about replies and ground truths."""
