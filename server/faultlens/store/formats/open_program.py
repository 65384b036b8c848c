"""A program in the open format, checked and renumbered."""

from pathlib import Path

from msgspec.structs import asdict

from faultlens.program.model import EXIT, Dependence, Function, SourceFile, Statement
from faultlens.store.formats.batch import Batch, DescribedFile
from faultlens.store.formats.open_records import DependenceEntry, FileEntry, recast


def add_program(
    files: list[FileEntry], dependences: list[DependenceEntry], origin: Path, batch: Batch
) -> dict[int, int]:
    """Gives the mention of each id."""
    mentions: dict[int, int] = {}
    for index, entry in enumerate(files):
        at = f"$.files[{index}]"
        file = _source_file(entry, at)
        if entry.path not in batch.described:
            fresh = [batch.new_mention() for _ in file.statements]
            batch.described[entry.path] = DescribedFile(file, origin, entry.text is not None, fresh)
        known = batch.described[entry.path]
        if known.file != file:
            problem = f"{known.origin} describes another version of {entry.path}"
            raise ValueError(f"{problem} - at `{at}`")
        for position, statement in enumerate(entry.statements):
            if statement.id in mentions:
                problem = f"Two statements have the id {statement.id}"
                raise ValueError(f"{problem} - at `{at}.statements[{position}]`")
            mentions[statement.id] = known.mentions[position]
    for index, edge in enumerate(dependences):
        for end in (edge.source, edge.target):
            if end not in mentions:
                raise ValueError(f"No statement has the id {end} - at `$.dependences[{index}]`")
        source, target = mentions[edge.source], mentions[edge.target]
        batch.dependences.append(Dependence(source, target, edge.kind, edge.variable))
    return mentions


def _source_file(entry: FileEntry, at: str) -> SourceFile:
    index_of = {statement.id: index for index, statement in enumerate(entry.statements)}

    def within(function: int, target: int, at: str) -> int:
        if target not in index_of or entry.statements[index_of[target]].function != function:
            raise ValueError(f"No statement of this function has the id {target} - at `{at}`")
        return index_of[target]

    functions = []
    for index, function in enumerate(entry.functions):
        start = function.entry
        if start is not None:
            start = within(index, start, f"{at}.functions[{index}]")
        functions.append(recast(function, Function, entry=start))
    if entry.statements and not functions:
        functions.append(Function(""))

    statements = []
    for index, statement in enumerate(entry.statements):
        here = f"{at}.statements[{index}]"
        fields = asdict(statement)
        del fields["id"]
        fields["end_line"] = statement.end_line or statement.line
        if fields["end_line"] < statement.line:
            raise ValueError(f"The statement ends before it starts - at `{here}`")
        if not 0 <= statement.function < len(functions):
            raise ValueError(f"The file has no function number {statement.function} - at `{here}`")
        for name in ("successors", "handlers"):
            fields[name] = tuple(
                EXIT if target == EXIT else within(statement.function, target, here)
                for target in fields[name]
            )
        statements.append(Statement(**fields))
    text = (entry.text or "").replace("\r\n", "\n").replace("\r", "\n")
    return SourceFile(entry.path, text, tuple(statements), tuple(functions), entry.is_test)
