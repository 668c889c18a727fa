"""Writes Python's view of the public headers: their constants, structs and prototypes in ctypes."""

import json
import math
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
HEADERS = sorted((ROOT / "include/voxcl").glob("*.h"))
COMPILER = ["clang", "-DCL_TARGET_OPENCL_VERSION=120", f"-I{ROOT}/include", "-xc", "-"]
NOTICE = "Written by scripts/generate. Do not edit."
BOUND = [header for header in HEADERS if header.name not in ("gl.h", "opencl.h")]
# An operation's parameters are reached through its descriptor. Only a registration is called by its
# own name, for the report that it gives also when it fails.
UNBOUND = re.compile(r"\bvoxcl_\w+_params\b")
SCALARS = {name: f"c_{name}" for name in ("bool", "char", "int", "float", "double", "size_t")}
SCALARS |= {f"{name}_t": f"c_{name}" for name in ("int32", "int64", "uint8", "uint32", "uint64")}


def includes(headers: list[Path]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def declarations(headers: list[Path]) -> list[Any]:
    """The nodes of clang's syntax tree that declare something of voxcl's."""
    dump = [*COMPILER, "-fsyntax-only", "-Xclang", "-ast-dump=json"]
    tree = json.loads(subprocess.check_output(dump, input=includes(headers), text=True))
    return [node for node in tree["inner"] if node.get("name", "").startswith("voxcl_")]


def members(node: Any, kind: str) -> dict[str, str]:
    """The name and C type of each."""
    return {m["name"]: m["type"]["qualType"] for m in node.get("inner", []) if m["kind"] == kind}


def write_or_check(name: str, text: str, check: bool) -> bool:
    """Whether the file is stale."""
    path = ROOT / name
    if not check:
        path.write_text(text)
    elif not path.exists() or path.read_text() != text:
        print(f"{name} is stale: run scripts/build, then scripts/generate", file=sys.stderr)
        return True
    return False


def ctype(c_type: str, known: dict[str, str]) -> str:
    """A matrix is flat. A pointer to a function or to an opaque type is a plain address."""
    bare = re.sub(r"\b(const|struct|enum)\b| ", "", c_type).replace("_Bool", "bool")
    if lengths := re.findall(r"\[(\d+)\]", bare):
        return f"{ctype(bare.partition('[')[0], known)} * {math.prod(map(int, lengths))}"
    if bare == "char*":
        return "c_char_p"
    if bare.endswith("*") and bare.rstrip("*") in known:
        return f"POINTER({ctype(bare[:-1], known)})"
    return "P" if "*" in bare else "None" if bare == "void" else known[bare]


def enum_lines(node: Any) -> Iterator[str]:
    """The constants, and a tuple of the words that tell them apart, in lower case."""
    constants = list(members(node, "EnumConstantDecl"))
    for value, constant in enumerate(node["inner"]):
        stated = [m["value"] for m in constant.get("inner", []) if "value" in m]
        assert stated in ([], [str(value)]), f"number {node['name']} from 0, with no gaps"
    names = [re.sub("^VOXCL_(PARAM_)?", "", name) for name in constants]
    yield f"[{', '.join(names)}] = range({len(names)})"
    words = [name.lower().split("_") for name in constants]
    for end in (0, -1):
        while len(words) > 1 and len({each[end] for each in words}) == 1:
            for each in words:
                each.pop(end)
    yield f"{node['name']} = {tuple(map('_'.join, words))}"


def prototype(node: Any, known: dict[str, str], handles: dict[str, str]) -> str:
    """A function that can fail gives an object that the caller owns; any other lends one."""
    result = node["type"]["qualType"].partition("(")[0].strip()
    taken = list(members(node, "ParmVarDecl").values())
    owns = result in handles and (taken[-1:] == ["voxcl_error *"] or "_retain" in node["name"])
    # An argument may point to anything, so that it can be an array, bytes or a byref().
    kinds = [
        "P" if "*" in each and each != "const char *" else ctype(each, known) for each in taken
    ]
    first = handles[result] if owns else ctype(result, known)
    return f"    {node['name']!r}: [{', '.join([first, *kinds])}],"


def module_lines() -> Iterator[str]:
    known = dict(SCALARS)
    yield from (f"# {NOTICE}", "# ruff: noqa", "# fmt: off", "from typing import Any")
    yield f"from ctypes import POINTER, Structure, c_char_p, c_void_p, {', '.join(known.values())}"
    yield from ("P = c_void_p", "class Handle(P): release: str; borrowed: object")
    text = "".join(header.read_text() for header in BOUND)
    for name, number in re.findall(r"^#define VOXCL_(\w+) \(?([-\d.e]+)\)?$", text, re.MULTILINE):
        yield f"{name} = {number}"
    handles, functions = {}, []
    for node in declarations(BOUND):
        name, fields = node["name"], members(node, "FieldDecl")
        if node["kind"] == "EnumDecl":
            known[name] = "c_int"
            yield from enum_lines(node)
        elif node["kind"] == "TypedefDecl" and "(*)" in node["type"]["qualType"]:
            known[name] = "P"
        elif fields and node["tagUsed"] == "struct" and not UNBOUND.match(name):
            pairs = ", ".join(f"({key!r}, {ctype(kind, known)})" for key, kind in fields.items())
            known[name] = name
            yield f"class {name}(Structure): _fields_ = [{pairs}]"
        elif node["kind"] == "FunctionDecl" and node.get("storageClass") != "static":
            functions.append(node)
            if released := re.fullmatch(r"voxcl_(\w+)_release", name):
                handle = released[1].title().replace("_", "") + "Handle"
                handles[f"voxcl_{released[1]} *"] = handle
                yield f"class {handle}(Handle): release = {name!r}"
    yield "PROTOTYPES: dict[str, list[Any]] = {  # the result's type, then the arguments'"
    for node in functions:
        if node["name"].endswith("_register") or not UNBOUND.search(node["type"]["qualType"]):
            yield prototype(node, known, handles)
    yield "}\n"


if __name__ == "__main__":
    module = "\n".join(module_lines())
    sys.exit(write_or_check("python/voxcl/_declarations.py", module, "--check" in sys.argv))
