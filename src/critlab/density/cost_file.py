"""The shape of a user's own cost table. It is apart so that the shipped table is read without pydantic."""

import datetime

from pydantic import BaseModel, Field, field_validator

from critlab.density.billing import Rule


class CostFile(BaseModel, extra="forbid"):
    date: datetime.date
    """When the rules were last checked."""
    rules: list[Rule] = Field(min_length=1)

    @field_validator("date", mode="before")
    @classmethod
    def _in_iso_form(cls, value: object) -> datetime.date:
        try:
            return datetime.date.fromisoformat(str(value).strip())
        except ValueError:
            raise ValueError(f"write the date as YEAR-MONTH-DAY, such as 2026-10-01, not {value!r}") from None
