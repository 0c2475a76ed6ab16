"""The error that users are meant to see."""


class InputError(Exception):
    """Something the user can put right. The message names the file or answer, the cause and, if it can, the cure."""
