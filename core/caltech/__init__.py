"""Getting Caltech101 onto this computer. This is the only code that uses the network."""

from core.caltech.install import download_caltech, import_caltech, installed_caltech
from core.caltech.transfer import DownloadError

__all__ = ["DownloadError", "download_caltech", "import_caltech", "installed_caltech"]
