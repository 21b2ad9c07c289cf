"""The one exception that users are meant to see."""


class KiremeError(Exception):
    """Bad input or a bad model, with a one-line message that names the cause."""
