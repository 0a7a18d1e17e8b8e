"""What `meson install` puts under a prefix."""

import re

import pytest
from installing import c_blocks, check_the_main_job

from support import ROOT, need

HEADERS = sorted(path.name for path in (ROOT / "common/include/errand").glob("*.h"))
EXAMPLES = {
    f"{page.name}-{number}": block
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
    for number, block in enumerate(c_blocks(page), 1)
    if "#include" in block
}


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text))


def commands_of(installed):
    return re.findall(r"^  ([a-z]+)  ", installed.sh("errand-worker --help"), re.MULTILINE)


def test_the_programs_run_with_no_library_path(installed):
    check_the_main_job(installed.sh)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_in_the_docs(installed, name):
    """A whole program must succeed. Any other block with an #include must link as a plugin."""
    if "main(" in EXAMPLES[name]:
        installed.run_c(EXAMPLES[name])
    else:
        (installed.dir / "plugin.c").write_text(EXAMPLES[name])
        flags = "-shared -fPIC -Wl,--no-undefined $(pkg-config --cflags --libs errand sqlite3)"
        installed.sh(f"gcc -Wall -Werror -Wno-unused-function plugin.c {flags}")


@pytest.mark.parametrize(
    "compiler", ["gcc -xc -std=c11", "clang -xc -std=c11", "g++ -xc++", "clang -xc++"]
)
def test_each_header_compiles_alone(installed, compiler):
    strict = "-Wall -Wextra -Wpedantic -Werror -fsyntax-only $(pkg-config --cflags errand)"
    for header in HEADERS:
        installed.sh(f"echo '#include <errand/{header}>' | {compiler} {strict} -")


def test_a_cpp_program_links(installed):
    source = "#include <errand/errand.h>\n#include <cstdio>\nint main() { puts(errand_version()); }"
    assert installed.run_c(source, "g++") == installed.sh("pkg-config --modversion errand")


@pytest.mark.parametrize("library", ["errand", "errand-executor"])
def test_a_library_has_a_soname_and_exports_only_its_own_names(installed, library):
    path = installed.libdir / f"lib{library}.so"
    # It stays as long as programs that were built against 1.0 run.
    assert f"soname: [lib{library}.so.1]" in installed.sh(f"readelf -d {path}")
    exported = installed.sh(f"nm -D --defined-only --format=just-symbols {path}").split()
    assert exported
    assert [name for name in exported if not name.startswith("errand_")] == []


def test_every_declared_function_is_exported(installed):
    text = installed.sh(f"cat {installed.prefix}/include/errand/*.h")
    # errand_plugin_* are for plugins to define.
    declared = set(re.findall(r"^ERRAND_API[^;(]*\b(errand_(?!plugin_)\w+)\(", text, re.MULTILINE))
    exported = installed.sh(f"nm -D --defined-only {installed.libdir}/liberrand*.so").split()
    assert declared
    assert declared - set(exported) == set()


def test_the_executor_needs_only_libc(installed):
    needed = installed.sh(f"readelf -d {installed.libdir}/liberrand-executor.so | grep NEEDED")
    assert [line for line in needed.splitlines() if not re.search(r"\[(libc\.|ld-)", line)] == []


@pytest.mark.parametrize("program", ["errand-producer", "errand-worker"])
def test_a_manual_page_has_the_flags_of_the_help(installed, program):
    commands = ["", *commands_of(installed)] if program == "errand-worker" else [""]
    helps = "".join(installed.sh(f"{program} {command} --help") for command in commands)
    page = installed.sh(f"MANWIDTH=999 {need('man')} -M {installed.prefix}/share/man {program}")
    assert flags_in(page) == flags_in(helps)
    assert all(command in page for command in commands)


def complete_in_bash(installed, line):
    words = line.split(" ")
    return installed.sh(f"""
        source {installed.prefix}/share/bash-completion/completions/{words[0]}
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1}
        set +eu; _errand {words[0]} {words[-1]} {words[-2]}
        echo "${{COMPREPLY[@]}}"
    """)


def complete_in_fish(installed, line):
    folder = f"{installed.prefix}/share/fish/vendor_completions.d"
    return installed.sh(
        f"""{need("fish")} -c 'set fish_complete_path {folder}; complete -C "{line}"'"""
    )


def complete_in_zsh(installed, line):
    """zsh completes only on a terminal: type the line and a tab, then have it echo the result."""
    (installed.dir / ".zshrc").write_text(
        f"fpath+=({installed.prefix}/share/zsh/site-functions); autoload compinit; compinit -u\n"
        "bindkey -e; PS1=ready:\n"
    )
    (installed.dir / "type.zsh").write_text(f"""
        zmodload zsh/zpty; zpty shell zsh -i; zpty -r shell prompt '*ready:*'
        zpty -w shell $'{line}\\t >completed; exit\\C-aecho '
        zpty -r shell >/dev/null; cat completed
    """)
    return installed.sh(f"TERM=xterm timeout 90 {need('zsh')} type.zsh")


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish, complete_in_zsh])
def test_shells_complete_commands_flags_and_values(installed, complete):
    assert "status" in complete(installed, "errand-worker sta").split()
    assert "--by-error" in complete(installed, "errand-worker list --by").split()
    assert "--encoding" in complete(installed, "errand-producer mail --enc").split()
    assert "kafka" in complete(installed, "errand-producer --mode k").split()
