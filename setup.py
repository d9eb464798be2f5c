"""Builds src/_core as the extension modules hran._core.*. Most metadata is in pyproject.toml."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

CORE = Path("src/_core")
STAGE = Path("build/cython")  # Cython finds a module's .pxd by the module's name
FLAGS = ["-O3", "-g0", "-ffp-contract=fast", "-fno-math-errno", "-fno-wrapv"]
FLAGS += os.environ.get("HRAN_CFLAGS", "").split()  # these come last, unlike CFLAGS
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
}
OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"


class BuildCore(build_ext):
    """Compiles in parallel, and with OpenMP where the compiler has it."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self) -> None:
        compiling, linking = self.openmp_flags()
        for extension in self.extensions:
            if extension.name == "hran._core.runtime.team":  # the only one that starts threads
                extension.extra_compile_args = [*FLAGS, *compiling]
                extension.extra_link_args = linking
        super().build_extensions()

    def openmp_flags(self) -> tuple[list[str], list[str]]:
        compiling, linking = ["-fopenmp"], ["-fopenmp"]
        if sys.platform == "darwin":
            compiling, linking = ["-Xpreprocessor", "-fopenmp"], ["-lomp"]
        if os.environ.get("HRAN_OPENMP") == "0":
            return [], []
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(OPENMP_PROBE)
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=compiling)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=linking)
            except CompileError, LinkError:
                self.warn("this compiler has no OpenMP, so hran will run on one thread")
                return [], []
        return compiling, linking


def extensions() -> list[Extension]:
    package = STAGE / "hran/_core"
    shutil.copytree(CORE, package, dirs_exist_ok=True)
    for folder in (package.parent, package, *filter(Path.is_dir, package.iterdir())):
        if not (folder / "__init__.py").exists():
            (folder / "__init__.py").touch()
    primitives = sorted(map(str, CORE.glob("vector/*.c")))
    return [
        Extension(
            f"hran._core.{source.parent.name}.{source.stem}",
            [str(package / source.relative_to(CORE)), *primitives * (source.stem == "simd")],
            include_dirs=[str(CORE)],
            depends=sorted(map(str, CORE.glob("vector/*.h"))) if source.stem == "simd" else [],
            extra_compile_args=FLAGS,
        )
        for source in sorted(CORE.glob("*/*.pyx"))
    ]


def package_page() -> str:
    """The README with the manual after it, since a package's page cannot link to its files."""
    pages = {Path("README.md"): Path("README.md").read_text("utf-8")}
    for name in re.findall(r"\]\((docs/[\w-]+\.md)", pages[Path("README.md")]):
        pages[Path(name)] = Path(name).read_text("utf-8")
    titles = {path.name: text.partition("\n")[0] for path, text in pages.items()}

    def within_the_page(link: re.Match[str]) -> str:
        picture, words, file, section = link.groups()
        if picture or Path(file).name not in titles:
            return "" if picture else words
        title = re.sub(r"[^\w -]", "", titles[Path(file).name].lower()).strip().replace(" ", "-")
        return f"[{words}]({section or '#' + title})"

    links = r"(!?)\[([^\[\]]+)\]\(([\w./-]+)(#[\w-]+)?\)"
    return re.sub(links, within_the_page, "\n".join(pages.values()))


if __name__ == "__main__":
    setup(
        ext_modules=cythonize(
            extensions(),
            include_path=[str(STAGE)],
            compiler_directives=DIRECTIVES,
            nthreads=os.cpu_count() if sys.platform == "linux" else 0,
        ),
        long_description=package_page(),
        long_description_content_type="text/markdown",
        cmdclass={"build_ext": BuildCore},
    )
