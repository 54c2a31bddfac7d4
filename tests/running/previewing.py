"""A workspace with every kind of file, and a line that changes each in its own way."""

import os
import stat
from pathlib import Path

EVERYTHING = """
set -e
echo more >> edited; sed -i s/a/b/ replaced; rm removed; mv named renamed; mv folder moved
rm -r remade; mkdir remade; echo new > remade/new
rm -r to-file; echo flat > to-file; rm to-folder; mkdir -p to-folder/deep; touch to-folder/deep/x
chmod 751 script; chmod 700 private; touch -d 2001-01-01 touched; : >> opened
ln -sfn edited link; ln -s nowhere dangling; ln linked second-name; mkfifo pipe
printf 'a\\0b' > binary; touch -d 2002-02-02 binary; echo odd > $'odd\\n\\xff,name'
chmod u+w closed; rm closed/old; echo new > closed/new; chmod u-w closed
mkdir sealed; echo in > sealed/in; chmod 400 sealed/in; chmod 500 sealed
"""


def furnish(folder):
    names = "edited replaced removed named folder/inner remade/old remade/sub/old to-file/inner"
    for name in f"{names} to-folder script private/kept touched opened linked closed/old".split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"a {name}\n")
        os.utime(folder / name, (1e9, 1e9))
    (folder / "link").symlink_to("removed")
    (folder / "closed").chmod(0o555)
    return folder


def picture(folder):
    """All that an apply must get right. Times count if they were set, and are not just now."""
    found = {}
    for path in Path(folder).rglob("*"):
        status = path.lstat()
        facts = [stat.filemode(status.st_mode), status.st_uid, status.st_gid]
        if stat.S_ISLNK(status.st_mode):
            facts.append(os.readlink(path))
        elif stat.S_ISREG(status.st_mode):
            facts += [path.read_bytes(), status.st_nlink, min(status.st_mtime, 1.5e9)]
            facts.append(os.listxattr(path))
        found[str(path.relative_to(folder))] = facts
    return found


def leftovers(state):
    return os.listdir(state / "previews")
