"""Cases from files and hub data sets, in whatever shape teams already have them."""

from fceval_core.suites.files.suite import FileSuite, HubSuite

__all__ = ["FileSuite", "HubSuite"]
