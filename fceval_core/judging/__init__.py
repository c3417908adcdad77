"""Getting the answers that scoring cannot give itself: from the judge, and from the user's checks."""
