"""The page on which a judge is held against reviewers."""
