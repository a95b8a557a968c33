from . import addresses, sender
