"""What people read outside the tables: HTML that pages and reports share, and exported files."""
