"""How files are found and read."""

import codecs

from pydantic import Field, field_validator

from distcat.settings import Section


class InputSettings(Section):
    """How files are found and read."""

    format: str = Field("auto", description="auto goes by each file's extension or signature")
    encoding: str = Field("utf-8", description="of all files but Parquet and XML, which know their own")
    column: str | None = Field(None, description="the column or JSON key that holds the text or its tokens")
    tier: tuple[str, ...] = Field((), description="the tiers to read of ELAN, FLEx, Toolbox or CHAT; * is a wildcard")
    members: tuple[str, ...] = Field((), description="the files to read in an archive; * is a wildcard")
    where: tuple[str, ...] = Field((), description="conditions on partitions or columns, such as date>=2026-01-01")
    skip_bad_rows: bool = Field(False, description="set unreadable rows aside in a table and carry on")
    shard_bytes: int = Field(8 << 20, ge=1000, description="about how much input goes into one shard")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError("no such text encoding; the names are Python's, such as cp1252 or utf-16") from None
        return codecs.lookup(name).name.removesuffix("-sig")


class ReadingSettings(Section):
    """What a command that applies a stored model can set."""

    input: InputSettings = InputSettings()

    def insisted(self) -> list[str]:
        """The settings that were named with their default value, where that changes the model."""
        return []


class LearntInput(InputSettings):
    """How a model's input is read: from the column it was learnt from, if that is there and none is named."""

    learnt: str | None = None
