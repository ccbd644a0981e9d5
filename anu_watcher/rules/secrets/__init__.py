"""Secret values: finding them, and masking them.

A secret is a value in a vendor's format, which the Kingfisher scanner knows; an AWS key id; a value assigned to a
name such as `password`; or an entry of a Kubernetes Secret. A value that only stands in for one is left alone.
Nothing is verified online, and no comment or file name silences a vendor's format.
"""

from anu_watcher.rules.secrets.finding import find, fingerprint, scanner
from anu_watcher.rules.secrets.masking import MASK, mask, mask_all

__all__ = ["MASK", "find", "fingerprint", "mask", "mask_all", "scanner"]
