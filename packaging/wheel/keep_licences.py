"""keep_licences.py PREFIX: copies the licences of a new conda environment's packages into its share/licenses.

They come with each package, but are left in the cache of downloads, which may be cleared before a wheel is built.
"""

import json
import shutil
import sys
from pathlib import Path

prefix = Path(sys.argv[1])
for record in prefix.glob("conda-meta/*.json"):
    package = json.loads(record.read_text())
    licences = Path(package["extracted_package_dir"], "info", "licenses")
    if licences.is_dir():
        shutil.copytree(licences, prefix / "share" / "licenses" / package["name"], dirs_exist_ok=True)
