"""Usage: site_dir.py PREFIX

Prints the folder in PREFIX from which this Python imports packages. Meson's own answer is one that
Debian's Python searches only if PREFIX is /usr.
"""
import os
import site
import sys

lib = os.path.join(sys.argv[1], "lib")
usual = f"{lib}/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
print(next((path for path in site.getsitepackages() if path.startswith(f"{lib}/")), usual))
