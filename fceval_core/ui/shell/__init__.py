"""What surrounds every page: access, navigation, the URL, and drawing text as text."""
