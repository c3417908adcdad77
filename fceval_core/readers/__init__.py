"""Cases, tools and logs from files and hub data sets, in whatever shape teams keep them."""
