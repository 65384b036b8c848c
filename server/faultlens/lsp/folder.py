"""A workspace folder: its session, and how the editor names what is in it."""

from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from faultlens.engine.live.locating import Spot
from faultlens.engine.live.marks import Board, Mark
from faultlens.engine.live.session import Session
from faultlens.lsp.documents import Documents


@dataclass(frozen=True, eq=False)
class Folder:
    uri: str
    name: str
    opened_as: Path
    session: Session
    documents: Documents

    @property
    def board(self) -> Board | None:
        return self.session.results.board

    @property
    def marks(self) -> list[Mark]:
        return self.board.marks if self.board else []

    @property
    def ranked(self) -> list[Mark]:
        return self.board.ranked if self.board else []

    def file_uri(self, file: Path) -> str:
        return self.documents.uri(file, self.session.root, self.opened_as)

    def location(self, spot: Spot) -> types.Location:
        return types.Location(self.file_uri(spot.file), self.documents.head(spot))
