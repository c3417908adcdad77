"""The Rules page, and the preview that any change of rules gets before it is saved."""
