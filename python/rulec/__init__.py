"""Optimize ONNX models, and lower them to Ascend tile kernels.

`import rulec as onnxoptimizer` moves a script over from onnxoptimizer.
"""

from rulec._api import (
    Options,
    Report,
    get_available_passes,
    get_fuse_and_elimination_passes,
    lower,
    optimize,
    optimize_file,
)
from rulec._command_line import main
from rulec._errors import (
    ArgumentError,
    Error,
    FileError,
    ModelWarning,
    RuleError,
    UnsupportedError,
    VerificationError,
)

__version__ = "0.1.0"

__all__ = [
    "ArgumentError",
    "Error",
    "FileError",
    "ModelWarning",
    "Options",
    "Report",
    "RuleError",
    "UnsupportedError",
    "VerificationError",
    "get_available_passes",
    "get_fuse_and_elimination_passes",
    "lower",
    "main",
    "optimize",
    "optimize_file",
]
