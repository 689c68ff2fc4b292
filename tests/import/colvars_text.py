"""Pieces of Colvars configs."""


def block(key: str, *lines: str) -> str:
    return "\n".join([f"{key} {{", *lines, "}\n"])


def group(key: str, atoms: str) -> str:
    keyword = "atomNumbersRange" if "-" in atoms else "atomNumbers"
    return f"{key} {{ {keyword} {atoms} }}"


def groups(*atoms: str) -> str:
    return "\n".join(group(f"group{i + 1}", each) for i, each in enumerate(atoms))


def colvar(name: str, *lines: str) -> str:
    return block("colvar", f"name {name}", *lines)


def bias(kind: str, on: str, *lines: str) -> str:
    return block(kind, f"colvars {on}", *lines)
