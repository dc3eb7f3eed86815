"""The exceptions, and which status of the library gives which."""


class Error(RuntimeError):
    """The base of all the others. By itself: a malformed model, or one past a limit."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class ArgumentError(Error, ValueError):
    """The call is wrong, as with an unknown pass or dimension."""


class UnsupportedError(Error):
    """The model is valid, but cannot be converted, verified or lowered."""


class VerificationError(Error):
    """With verify=True, the result computed something else."""


class RuleError(Error):
    """A .rule file did not compile. The message holds the compiler's diagnostics."""


class ModelWarning(UserWarning):
    """The model is irregular, but could be used."""


# Numbered as rc_status.
BY_STATUS: dict[int, type[Exception]] = {
    1: MemoryError,
    2: FileError,
    4: ArgumentError,
    6: UnsupportedError,
    7: VerificationError,
}
