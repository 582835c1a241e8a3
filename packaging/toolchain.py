"""Adapts a new conda environment of toolchain.yml for the wheel: toolchain.py PREFIX

manylinux_2_28 promises only the C++ runtime of GCC 8, so the wheel brings its own. auditwheel takes
it in once it has a name, and versions, that no system's has.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile

SYSTEM_RUNTIME = "libstdc++.so.6"
OWN_RUNTIME = "libstdc++-hone.so.6"
# Each pair has one ELF hash, so the tables that hold the hashes stay right.
OWN_VERSIONS = {b"GLIBCXX_": b"GLIBCYH_", b"CXXABI_": b"CYHABI_"}
UNIQUE_BINDING, WEAK_BINDING = 10, 2
INFO_OFFSET = 4  # Of st_info in Elf64_Sym. Its upper half is the binding.

# What Debian's packages tell pkg-config, and conda-forge's do not.
MISSING_PACKAGES = {
    "xgboost": "Libs: -L${prefix}/lib -lxgboost",
    "cpp-httplib": "Cflags: -DCPPHTTPLIB_OPENSSL_SUPPORT\nLibs: -L${prefix}/lib -lssl -lcrypto",
}


def weaken_unique_symbols(library: Path) -> None:
    """The loader shares such symbols between two runtimes in one process, and nothing else of
    theirs. That mixes up the facets of their locales, and printing a number then crashes."""
    with library.open("r+b") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        file.seek(table["sh_offset"])
        symbols = bytearray(file.read(table["sh_size"]))
        for at in range(INFO_OFFSET, len(symbols), table["sh_entsize"]):
            if symbols[at] >> 4 == UNIQUE_BINDING:
                symbols[at] = WEAK_BINDING << 4 | symbols[at] & 15
        file.seek(table["sh_offset"])
        file.write(symbols)


def rename_versions(library: Path) -> None:
    """Then a system's runtime, loaded first, cannot stand in for some of our runtime's symbols."""
    with library.open("r+b") as file:
        table = ELFFile(file).get_section_by_name(".dynstr")
        names = table.data()
        for systems, own in OWN_VERSIONS.items():
            names = names.replace(systems, own)
        file.seek(table["sh_offset"])
        file.write(names)


def needs_system_runtime(library: Path) -> bool:
    needed = subprocess.run(["patchelf", "--print-needed", library], capture_output=True, text=True)
    return SYSTEM_RUNTIME in needed.stdout.split()


def use_own_runtime(prefix: Path) -> None:
    runtime = prefix / "lib" / OWN_RUNTIME
    (compilers_own,) = prefix.glob(f"*-conda-linux-gnu/lib/{SYSTEM_RUNTIME}")
    subprocess.run(["strip", "-o", runtime, compilers_own], check=True)
    subprocess.run(["patchelf", "--set-soname", OWN_RUNTIME, runtime], check=True)
    weaken_unique_symbols(runtime)
    rename_versions(runtime)
    for link in list(prefix.rglob("libstdc++.so")):
        link.unlink()
        link.symlink_to(runtime)
    for library in [*prefix.glob("lib/*.so*"), *prefix.glob("debian/usr/lib/*/*.so*")]:
        if not library.is_symlink() and needs_system_runtime(library):
            rename = ["--replace-needed", SYSTEM_RUNTIME, OWN_RUNTIME]
            subprocess.run(["patchelf", *rename, library], check=True)
            rename_versions(library)


def describe_missing_packages(prefix: Path) -> None:
    for name, flags in MISSING_PACKAGES.items():
        text = f"prefix={prefix}\nName: {name}\nDescription: {name}\nVersion: 0\n{flags}\n"
        (prefix / "lib/pkgconfig" / f"{name}.pc").write_text(text)


def collect_licences(prefix: Path) -> None:
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        texts = Path(package["extracted_package_dir"], "info/licenses")
        if texts.is_dir():
            shutil.copytree(texts, prefix / "licences" / package["name"])
    for text in prefix.glob("debian/usr/share/doc/*/copyright"):
        shutil.copy(text, prefix / "licences" / text.parent.name)


if __name__ == "__main__":
    for step in (use_own_runtime, describe_missing_packages, collect_licences):
        step(Path(sys.argv[1]).resolve())
