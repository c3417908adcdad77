"""Cases from files and hub data sets, in fceval's own format or xLAM's."""

from fceval_core.suites.files.suite import FileSuite, HubSuite

__all__ = ["FileSuite", "HubSuite"]
