"""A package with entry points, laid out as pip installs one."""


def install(folder, module, code, groups):
    """`groups` has each group's entry points. Returns the folder, to put on the path."""
    (folder / f"{module}.py").write_text(code)
    (info := folder / f"{module}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    lines = []
    for group, points in groups.items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    return folder
