"""Archives, as Python's own library writes them."""

import gzip
import io
import tarfile
import zipfile

ARCHIVES = ("tar", "tar.gz", "tar.xz", "tar.bz2", "zip")


def archived(kind, files):
    """`files` maps names to bytes."""
    buffer = io.BytesIO()
    if kind == "tar.gz":
        return gzip.compress(archived("tar", files), mtime=0)
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind[4:]}") as archive:
            for name, content in files.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def files_of(folder, top="run"):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {f"{top}/{path.relative_to(folder)}": path.read_bytes() for path in paths}
