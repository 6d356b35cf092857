"""Do people and models see alike?"""

__version__ = "0.1.0"
