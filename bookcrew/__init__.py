"""The mechanics below the four agents."""

__version__ = "0.1.0"
