"""The network's passes as machine code."""


def warm_up(wait: bool = False) -> bool:
    """Get the compiled code ready, in the background unless told to wait. True once it is."""
    return False
